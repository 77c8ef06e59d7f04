// How services and families of models depart from their wire protocol. The adapters read these rows, and name no vendor.
import { serviceAt } from './backends.ts';
import type { Endpoint } from './endpoint.ts';
import type { ImageLimits } from './images/fit.ts';
import type { Feature } from './protocols/negotiate.ts';

export interface Quirks {
  /** What it is known to refuse, so that no request is spent on finding that out. */
  refuses: readonly Feature[];
  /** The field that every earlier reply must have, with or without thinking in it. */
  reasoningField?: 'reasoning_content';
  /** Stands in for the signature that it demands on the first call of a reply. */
  unsignedCall?: object;
  /** Over chat completions, it caches only where a request asks for that. */
  cachesOnRequest?: boolean;
  /** It thinks unasked, but shows none of that unless it is asked to. */
  hidesThinking?: boolean;
  /** The thinking level is a variable of the model's chat template. */
  thinksByTemplate?: boolean;
  /** Where it requires a call, it still allows any amount of prose before it. A schema for the reply allows none. */
  forcesCallsBySchema?: boolean;
  images?: ImageLimits;
  /** Where a request for Anthropic's protocol goes, and the fields that take the place of `model`. */
  envelope?(model: string): { path: string; fields: object };
}

interface Row extends Partial<Quirks> {
  /** The names of the backends that the row is for. Default: all. */
  at?: readonly string[];
  model?: RegExp;
}

const MB = 1_000_000;
const CLAUDE_IMAGES: ImageLimits = { each: 10 * MB, total: 30 * MB, side: 8000, count: 100, many: [20, 2000] };

/** Every row that fits applies, the later over the earlier. Totals of images leave room for a request's text. */
const ROWS: readonly Row[] = [
  { model: /claude/i, images: CLAUDE_IMAGES },
  { model: /claude-[a-z]+-([5-9]|\d\d)(?!\d)/i, refuses: ['staleThinking'], hidesThinking: true },
  { model: /claude/i, at: ['openrouter'], cachesOnRequest: true },
  {
    model: /claude/i,
    at: ['bedrock', 'vertex', 'openrouter'],
    images: { ...CLAUDE_IMAGES, each: 5 * MB, total: 18 * MB },
  },
  { model: /(mi|mini|magi|code|dev|pi)[sx]tral/i, refuses: ['userOutOfTurn', 'anyCallId'] },
  { at: ['mistral'], refuses: ['userOutOfTurn', 'anyCallId'] },
  { model: /^deepseek-(chat|reasoner|flash|v\d)/i, reasoningField: 'reasoning_content' },
  {
    model: /^(models\/)?gemini-/i,
    unsignedCall: { google: { thought_signature: 'skip_thought_signature_validator' } },
  },
  { at: ['gemini'], images: { total: 18 * MB } },
  { at: ['groq'], images: { total: 3.5 * MB, count: 5 } },
  { at: ['llama-cpp', 'vllm'], thinksByTemplate: true },
  { at: ['llama-cpp'], forcesCallsBySchema: true },
  {
    at: ['vertex'],
    envelope: (model) => ({
      path: `/publishers/anthropic/models/${encodeURIComponent(model).replaceAll('%40', '@')}:streamRawPredict`,
      fields: { anthropic_version: 'vertex-2023-10-16' },
    }),
  },
];

export function quirksOf({ kind, url }: Pick<Endpoint, 'kind' | 'url'>, model: string): Quirks {
  const service = serviceAt(url, kind).name;
  const rows = ROWS.filter((row) => (row.at?.includes(service) ?? true) && (row.model?.test(model) ?? true));
  return Object.assign({}, ...rows, { refuses: rows.flatMap(({ refuses = [] }) => refuses) });
}

// The scripted model: replies written in advance, for tests and the demo.
import { basename } from 'node:path';
import * as z from 'zod';
import { readJsonc } from '../config/jsonc.ts';
import { ProviderError } from '../core/errors.ts';
import { type Message, NO_USAGE, type ToolCall, type Usage } from '../core/messages.ts';
import type { Model } from '../core/model.ts';
import type { Route } from './route.ts';

export interface ScriptedReply {
  text?: string | undefined;
  /** Arguments given as a string are sent as they are, so they may be invalid JSON. */
  calls?: { name: string; arguments: object | string }[] | undefined;
  /** What the reply reports as its usage. Default: no tokens. */
  usage?: Partial<Usage> | undefined;
  /** Over HTTP only: an error status in place of the reply, with `text` as its message. */
  status?: number;
  headers?: Record<string, string>;
  /**
   * Over HTTP only: what happens halfway through the reply. The stream ends cleanly (`cut`), loses its connection
   * (`reset`), reports an `error`, goes silent (`stall`), or meets the output limit (`length`).
   */
  fault?: 'cut' | 'reset' | 'error' | 'stall' | 'length';
}

export interface ScriptRequest {
  instructions: string;
  tools: string[];
  messages: Message[];
}

/** A function of the request alone, so that it goes on in the right place when a run is resumed. */
export type Script = (request: ScriptRequest) => ScriptedReply | Promise<ScriptedReply>;

export type ScriptFile = ScriptedReply[] | Record<string, ScriptedReply[]>;

/** A role is known by a tool that only it has. */
const SECTIONS = [
  { tool: 'verdict', section: 'review' },
  { tool: 'give_up', section: 'implement' },
];

/** A section named `when A & B` is for a conversation whose instructions and first message hold both A and B. */
const WHEN = /^when /;

/** Plays a list of replies, or the section for the role that asks: one reply for each that is already in its history. */
export const scriptFrom =
  (file: ScriptFile): Script =>
  ({ instructions, tools, messages }) => {
    const opening = `${instructions}\n${messages[0]?.text}`;
    const fits = (name: string): boolean =>
      WHEN.test(name) &&
      name
        .replace(WHEN, '')
        .split(' & ')
        .every((words) => opening.includes(words));
    const section = SECTIONS.find(({ tool }) => tools.includes(tool))?.section;
    const isWanted = (name: string): boolean =>
      section ? name === section : !WHEN.test(name) && !SECTIONS.some((it) => it.section === name);
    const sections = Object.entries(file);
    const [found = section ?? 'plan', replies = []] = Array.isArray(file)
      ? ['', file]
      : (sections.find(([name]) => fits(name)) ?? sections.find(([name]) => isWanted(name.toLowerCase())) ?? []);
    const position = messages.filter(({ role }) => role === 'assistant').length;
    const reply = replies[position];
    if (reply) return reply;
    const where = Array.isArray(file) ? 'its script' : `the "${found}" section of its script`;
    throw new ProviderError(
      `The scripted model ran out: ${where} has no reply ${position + 1}. Add one, or use a real model.`,
    );
  };

/** A reply's calls, with ids that depend only on their place in the conversation. */
export const scriptedCalls = ({ calls = [] }: ScriptedReply, { messages }: ScriptRequest): ToolCall[] =>
  calls.map(({ name, arguments: value }, index) => ({
    id: `call_${messages.length}_${index}`,
    name,
    arguments: typeof value === 'string' ? value : JSON.stringify(value),
  }));

/** Plays the file that a route names, in this process. */
export function scriptedModel({ model: path, contextLimit }: Route): Model {
  const call = z.strictObject({ name: z.string(), arguments: z.union([z.string(), z.looseObject({})]).default({}) });
  const count = z.int().min(0).default(0);
  const usage = z.strictObject({ inputTokens: count, outputTokens: count, cachedTokens: count }).optional();
  const replies = z.array(z.strictObject({ text: z.string().optional(), calls: z.array(call).optional(), usage }));
  const script = scriptFrom(readJsonc(path, z.union([replies, z.record(z.string(), replies)])));

  return {
    name: `scripted/${basename(path)}`,
    contextLimit,
    async reply({ instructions, tools, messages, signal, onText }) {
      signal.throwIfAborted();
      const request = { instructions, tools: tools.map(({ name }) => name), messages: [...messages] };
      const reply = await script(request);
      if (reply.text) onText(reply.text);
      const calls = scriptedCalls(reply, request);
      return { message: { role: 'assistant', text: reply.text ?? '', calls }, usage: { ...NO_USAGE, ...reply.usage } };
    },
  };
}

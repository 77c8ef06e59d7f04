// Claude Code, as `claude --print`.
import { addUsage, NO_USAGE, type Usage } from '../../core/messages.ts';
import { backendNamed } from '../backends.ts';
import type { Listing } from '../catalogue.ts';
import type { Route } from '../route.ts';
import { apiRoot } from '../urls.ts';
import { type Access, type Act, type AgentCli, type Invocation, type Job, modelArguments, objectIn } from './cli.ts';

const TOOLS: Record<Access, string> = {
  read: 'Read,Glob,Grep',
  edit: 'Read,Glob,Grep,Edit,Write',
  full: 'Read,Glob,Grep,Edit,Write,Bash',
};

// No settings are read, since an agent could have written hooks or servers into them.
const PRINT = [
  ...'claude --print --output-format stream-json --verbose --no-session-persistence'.split(' '),
  ...'--setting-sources= --strict-mcp-config --disable-slash-commands'.split(' '),
];

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
  CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
  DISABLE_AUTOUPDATER: '1',
};

const RETRIES = 4;

type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content?: string | Block[]; is_error?: boolean };

interface ModelUsage {
  inputTokens: number;
  outputTokens: number;
  cacheReadInputTokens: number;
  cacheCreationInputTokens: number;
  costBasis?: string;
}

interface Result {
  type: 'result';
  subtype: string;
  is_error: boolean;
  result?: string;
  errors?: string[];
  total_cost_usd?: number;
  modelUsage?: Record<string, ModelUsage>;
}

type Event =
  | { type: 'assistant' | 'user'; message: { content: string | Block[] }; error?: string }
  | { type: 'system'; subtype: string; error?: string; attempt?: number; content?: string }
  | Result;

function start({ route, relay, prompt, access, maxRounds, dollars }: Job): Invocation {
  const { think } = route;
  return {
    argv: [
      ...PRINT,
      // Unlike the modes that bypass permissions, this one works for root.
      ...['--permission-mode=dontAsk', `--tools=${TOOLS[access]}`, `--allowedTools=${TOOLS[access]}`],
      `--max-turns=${maxRounds}`,
      ...(dollars === undefined ? [] : [`--max-budget-usd=${dollars}`]),
      ...(think && think !== 'off' ? [`--effort=${think}`] : []),
      ...modelArguments(route),
    ],
    input: prompt,
    env: variablesFor({ ...route, url: relay ?? route.url }),
  };
}

const variablesFor = ({ think, url, retries = RETRIES }: Route): Record<string, string> => ({
  ...QUIET,
  CLAUDE_CODE_MAX_RETRIES: String(retries),
  ...(think === 'off' && { MAX_THINKING_TOKENS: '0' }),
  ...(url && { ANTHROPIC_BASE_URL: apiRoot(url, backendNamed('anthropic')).replace(/\/v1$/, '') }),
});

function actsOf(event: Event): Act[] {
  switch (event.type) {
    case 'assistant':
    case 'user': {
      // A failure comes first in the guise of a reply.
      const acts = event.error ? [] : blocksOf(event.message.content).flatMap(actsIn);
      return acts.filter(({ kind }) => event.type === 'assistant' || kind === 'result');
    }
    case 'system':
      if (event.subtype === 'api_retry') return [{ kind: 'notice', text: `Retry ${event.attempt}: ${event.error}` }];
      return event.subtype === 'model_fallback' && event.content ? [{ kind: 'notice', text: event.content }] : [];
    case 'result': {
      const failure = event.is_error ? event.result || event.errors?.join(' ') || event.subtype : undefined;
      const [model] = Object.keys(event.modelUsage ?? {});
      return [{ kind: 'end', answer: event.result, failure, usage: usageOf(event), model }];
    }
    default:
      return [];
  }
}

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

function actsIn(block: Block): Act[] {
  if (block.type === 'text') return [{ kind: 'text', text: block.text }];
  if (block.type === 'tool_use') return [{ kind: 'call', id: block.id, name: block.name, input: block.input }];
  if (block.type !== 'tool_result') return [];
  const texts = blocksOf(block.content).map((part) => (part.type === 'text' ? part.text : `[${part.type}]`));
  return [{ kind: 'result', id: block.tool_use_id, text: texts.join('\n'), failed: block.is_error === true }];
}

/** Not from the result's `usage`, which lacks the last request where a limit ended the turn. */
function usageOf({ modelUsage = {}, total_cost_usd: cost }: Result): Usage {
  const models = Object.values(modelUsage);
  const tokens = models.map((model) => ({
    inputTokens: model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens,
    outputTokens: model.outputTokens,
    cachedTokens: model.cacheReadInputTokens,
    cacheWriteTokens: model.cacheCreationInputTokens,
  }));
  // For a model that it does not know, its figure is a guess.
  const isPriced = models.every(({ costBasis }) => costBasis !== 'unknown');
  return { ...tokens.reduce(addUsage, NO_USAGE), cost: isPriced ? cost : undefined };
}

/** The models in the answer to `initialize`. */
export function claudeModels(output: string): Listing[] {
  type Answer = { response?: { response?: { models?: { value: string }[] } } } | undefined;
  const answers = output.split('\n').map((line) => objectIn(line) as Answer);
  return answers.flatMap((answer) => answer?.response?.response?.models ?? []).map(({ value }) => ({ name: value }));
}

export const INITIALIZE = `${JSON.stringify({ type: 'control_request', request_id: '1', request: { subtype: 'initialize' } })}\n`;

export const claude: AgentCli = {
  program: 'claude',
  hosts: ['api.anthropic.com', 'platform.claude.com'],
  api: {
    root: ({ url = 'https://api.anthropic.com' }) => apiRoot(url, backendNamed('anthropic')),
    paths: ['/messages', '/messages/count_tokens', '/models'],
  },
  editsWithoutCommands: true,
  variableFor({ source, value }) {
    if (source === 'CLAUDE_CODE_OAUTH_TOKEN' || value.startsWith('sk-ant-oat')) return 'CLAUDE_CODE_OAUTH_TOKEN';
    return source.endsWith('AUTH_TOKEN') ? 'ANTHROPIC_AUTH_TOKEN' : 'ANTHROPIC_API_KEY';
  },
  login: { file: '.claude/.credentials.json' },
  probe: { argv: ['claude', 'auth', 'status', '--text'], env: QUIET, rejects: [] },
  catalogue: {
    ask: (route) => ({
      argv: [...PRINT, '--input-format', 'stream-json'],
      env: variablesFor(route),
      input: INITIALIZE,
    }),
    read: claudeModels,
  },
  start,
  output: { event: actsOf },
};

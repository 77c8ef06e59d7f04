// Codex, as `codex exec`.
import { backendNamed } from '../backends.ts';
import type { Listing } from '../catalogue.ts';
import { apiRoot } from '../urls.ts';
import { type Act, type AgentCli, type Invocation, type Job, modelArguments, objectIn } from './cli.ts';

const KEY = 'CODEX_API_KEY';
const EXEC = 'codex exec --json --ephemeral --skip-git-repo-check --ignore-user-config --ignore-rules'.split(' ');

const SETTINGS = {
  approval_policy: 'never',
  web_search: 'disabled',
  check_for_update_on_startup: false,
  // An implementer could have left instructions there for its reviewer.
  project_doc_max_bytes: 0,
  'analytics.enabled': false,
  'features.plugins': false,
  'features.apps': false,
  'features.enable_request_compression': false,
};

interface Item {
  id: string;
  type: string;
  text?: string;
  command?: string;
  aggregated_output?: string;
  changes?: { path: string; kind: string }[];
  status?: string;
}

type Tokens = Partial<Record<`${'input' | 'cached_input' | 'output'}_tokens`, number>>;

type Event =
  | { type: 'item.started' | 'item.completed'; item: Item }
  | { type: 'error'; message: string }
  | { type: 'turn.completed'; usage?: Tokens }
  | { type: 'turn.failed'; error: { message: string } };

function start({ route, relay, prompt, access, confined }: Job): Invocation {
  const { url, key, think, retries } = route;
  const provider = url && {
    model_provider: 'belay',
    'model_providers.belay.name': 'belay',
    'model_providers.belay.base_url': relay ?? apiRoot(url, backendNamed('openai')),
    'model_providers.belay.env_key': key?.from === 'none' ? undefined : KEY,
    'model_providers.belay.request_max_retries': retries,
    'model_providers.belay.stream_max_retries': retries,
  };
  const settings = Object.entries({
    ...SETTINGS,
    ...(provider || { openai_base_url: relay }),
    model_reasoning_effort: think === 'off' ? 'none' : think,
  })
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => ['-c', `${name}=${JSON.stringify(value)}`]);
  // Its own sandbox need not start inside ours, which holds it to its access already.
  const mode = !confined && access === 'read' ? 'read-only' : 'danger-full-access';
  return { argv: [...EXEC, `--sandbox=${mode}`, ...settings, ...modelArguments(route), '-'], input: prompt };
}

function actsOf(event: Event): Act[] {
  switch (event.type) {
    case 'item.started':
      return callIn(event.item);
    case 'item.completed': {
      const { id, type, text = '', aggregated_output: output, status = '' } = event.item;
      if (type === 'agent_message') return [{ kind: 'text', text }];
      return [...callIn(event.item), { kind: 'result', id, text: output ?? status, failed: status !== 'completed' }];
    }
    case 'error':
      return [{ kind: 'notice', text: event.message }];
    case 'turn.completed': {
      const { input_tokens: input = 0, output_tokens: output = 0, cached_input_tokens: cached = 0 } = event.usage ?? {};
      return [{ kind: 'end', usage: { inputTokens: input, outputTokens: output, cachedTokens: cached } }];
    }
    case 'turn.failed':
      return [{ kind: 'end', failure: event.error.message }];
    default:
      return [];
  }
}

function callIn({ id, type, command, changes = [] }: Item): Act[] {
  if (type === 'command_execution') return [{ kind: 'call', id, name: 'shell', input: { command } }];
  if (type !== 'file_change') return [];
  return [{ kind: 'call', id, name: 'apply_patch', input: { path: changes.map(({ path }) => path).join(', ') } }];
}

export function codexModels(output: string): Listing[] {
  const models = (objectIn(output)?.models ?? []) as { slug: string; visibility?: string; context_window?: number }[];
  return models
    .filter(({ visibility }) => visibility !== 'hide')
    .map(({ slug, context_window: contextLimit }) => ({ name: slug, contextLimit }));
}

export const codex: AgentCli = {
  program: 'codex',
  hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
  api: {
    root: ({ url = 'https://api.openai.com' }, login) =>
      login && objectIn(login)?.tokens ? 'https://chatgpt.com/backend-api/codex' : apiRoot(url, backendNamed('openai')),
    paths: ['/responses', '/responses/compact', '/models'],
  },
  vendor: 'openai',
  variableFor: () => KEY,
  login: { file: '.codex/auth.json', make: { argv: ['codex', 'login', '--device-auth'] } },
  probe: { argv: ['codex', 'login', 'status'], rejects: [] },
  catalogue: {
    ask: ({ url }) => ({ argv: ['codex', 'debug', 'models', ...(url ? ['--bundled'] : [])] }),
    read: codexModels,
  },
  start,
  output: { event: actsOf },
};

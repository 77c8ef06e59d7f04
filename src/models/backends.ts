import { UsageError } from '../core/errors.ts';
import type { BackendKind } from './backend-kind.ts';
import { PRESETS } from './presets.ts';

/** What all agent CLIs share. `agents/agent.ts` has the table of how each is driven. */
export const AGENT = { protocol: 'agent', urls: [], keyVariables: [], defaultModel: 'default' } as const;

export const BACKENDS: readonly BackendKind[] = [
  {
    name: 'ollama',
    protocol: 'ollama',
    urls: ['http://127.0.0.1:11434'],
    urlVariable: 'OLLAMA_HOST',
    port: 11434,
    keyVariables: [],
    start: 'ollama serve',
    toolsFix: 'Choose a model for which `ollama show` lists "tools"',
  },
  {
    name: 'llama-cpp',
    protocol: 'openai-chat',
    urls: ['http://127.0.0.1:8080', 'http://127.0.0.1:9931'],
    urlVariable: 'LLAMA_CPP_URL',
    keyVariables: ['LLAMA_API_KEY'],
    keyedPath: '/../props',
    start: 'llama-server --jinja -m MODEL.gguf',
    toolsFix: 'Start llama-server with --jinja',
  },
  {
    name: 'vllm',
    protocol: 'openai-chat',
    urls: ['http://127.0.0.1:8000'],
    urlVariable: 'VLLM_URL',
    keyVariables: ['VLLM_API_KEY'],
    start: 'vllm serve MODEL',
    toolsFix: 'Start vLLM with --enable-auto-tool-choice and --tool-call-parser',
  },
  {
    name: 'openai-compat',
    protocol: 'openai-chat',
    urls: [],
    urlVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
  },
  {
    name: 'openai',
    protocol: 'openai-responses',
    urls: ['https://api.openai.com'],
    urlVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
    hosted: true,
  },
  {
    name: 'azure',
    protocol: 'openai-responses',
    urls: [],
    urlVariable: 'AZURE_OPENAI_ENDPOINT',
    keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_AD_TOKEN'],
    modelVariable: 'AZURE_OPENAI_DEPLOYMENT',
    hosted: true,
  },
  {
    name: 'anthropic',
    protocol: 'anthropic',
    urls: ['https://api.anthropic.com'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    modelVariable: 'ANTHROPIC_MODEL',
    hosted: true,
  },
  {
    name: 'sockudo',
    protocol: 'sockudo',
    urls: ['http://127.0.0.1:6001'],
    urlVariable: 'SOCKUDO_URL',
    keyVariables: ['SOCKUDO_APP_SECRET'],
    needs: ['SOCKUDO_APP_ID', 'SOCKUDO_APP_KEY'],
    // Only silence tells that no worker is there. One that is busy says so with any event of its own.
    timeout: 120,
    defaultModel: 'default',
  },
  ...PRESETS,
  {
    ...AGENT,
    name: 'claude',
    keyVariables: ['CLAUDE_CODE_OAUTH_TOKEN'],
    keyAdvice: 'Run `claude setup-token` in another terminal, and paste the token. An API key serves too.',
  },
  {
    ...AGENT,
    name: 'codex',
    keyVariables: ['CODEX_API_KEY'],
    keyAdvice: 'Paste an API key, or nothing for a ChatGPT login of its own.',
  },
  {
    ...AGENT,
    name: 'cursor-agent',
    keyVariables: ['CURSOR_API_KEY'],
    keyAdvice: 'Paste an API key, or nothing for a Cursor login of its own.',
  },
  { name: 'scripted', protocol: 'scripted', urls: [], keyVariables: [] },
];

const ALIASES = new Map(
  Object.entries({ 'azure-openai': 'azure', api: 'anthropic', 'claude-code': 'claude', 'lm-studio': 'lmstudio' }),
);

/** Takes any letter case, `llama.cpp` for `llama-cpp`, and other programs' names for a backend. */
export function findBackend(name: string): BackendKind | undefined {
  const plain = name.toLowerCase().replace(/[._]/g, '-');
  return BACKENDS.find((kind) => kind.name === (ALIASES.get(plain) ?? plain));
}

/** Whether a URL is at the vendor of a hosted backend. */
export function isAtVendor({ hosted, urls, urlFrom }: BackendKind, url: string): boolean {
  const { origin } = new URL(url);
  return Boolean(hosted && (urlFrom?.origins.test(origin) || urls.some((own) => new URL(own).origin === origin)));
}

/** Whose service a URL is, even where the user reaches it as `openai-compat`. */
export const serviceAt = (url: string, kind: BackendKind): BackendKind =>
  BACKENDS.find((each) => each.protocol === kind.protocol && isAtVendor(each, url)) ?? kind;

/** The kind of a built-in backend, or of a command that the config describes. */
export const kindFor = ({ backend, command }: { backend: string; command?: object | undefined }): BackendKind =>
  command ? { ...AGENT, name: backend } : backendNamed(backend);

export const isAgent = (route: Parameters<typeof kindFor>[0]): boolean => kindFor(route).protocol === 'agent';

export function backendNamed(name: string): BackendKind {
  const kind = findBackend(name);
  if (kind) return kind;
  const names = BACKENDS.map((known) => known.name).join(', ');
  throw new UsageError(
    `There is no backend "${name}". Use one of ${names}, or define it under "backends" in the config.`,
  );
}

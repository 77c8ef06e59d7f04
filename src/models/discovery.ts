// Fills in what the user left open: the server, or the model.
import { UsageError } from '../core/errors.ts';
import { ownLogin } from './agents/own-login.ts';
import { findProgram } from './agents/program.ts';
import type { BackendKind, Env } from './backend-kind.ts';
import { BACKENDS, backendNamed, isAgent } from './backends.ts';
import { isListed, listModels, modelsOnceReady } from './catalogue.ts';
import { type Endpoint, endpointOf, type Server, usualKey } from './endpoint.ts';
import { faultOf, isLoading } from './faults.ts';
import type { Picker } from './route.ts';
import { usualUrls } from './urls.ts';

const PROBE_LIMIT_MS = 1500;
const NOT_FOR_CHAT = /embed|rerank|minilm|whisper|(^|\/)bge-/i;

interface Found extends Server {
  /** What gave it away: a variable, or a URL that answered. */
  sign: string;
  /** Set for an agent CLI that only the user's own login gave away. */
  isByLogin?: boolean;
}

export const isForChat = (model: string): boolean => !NOT_FOR_CHAT.test(model);

/** The backends that are set up on this machine. A preset is known only by its variables. */
export async function findAll(env: Env): Promise<Found[]> {
  const looks = BACKENDS.map((kind) =>
    kind.start && !kind.isPreset ? findServer(kind, env) : (findVariable(kind, env) ?? findLogin(kind, env)),
  );
  return (await Promise.all(looks)).filter((server) => server !== undefined);
}

/** The only backend that is found, or the one that the user picks of several. */
export async function discover(env: Env, note: (text: string) => void, pick?: Picker): Promise<Server> {
  const all = await findAll(env);
  // People keep keys of many services, and logins, for other programs. Each counts only where nothing before it is found.
  const keyed = all.filter(({ isByLogin }) => !isByLogin);
  const others = keyed.filter(({ backend }) => !backendNamed(backend).isPreset);
  const found = [others, keyed].find((some) => some.length > 0) ?? all;
  const [first, second] = found;
  if (!first) throw new UsageError(nothingFound(env));
  if (!second) {
    note(`No backend was chosen, so using ${first.backend} (${first.sign}).`);
    return first;
  }
  const name = await pick?.(found.map(({ backend, sign }) => ({ name: backend, about: sign })));
  const picked = found.find(({ backend }) => backend === name);
  if (picked) return picked;
  const lines = found.map((each) => `  ${flagFor(each)} (${each.sign})`);
  throw new UsageError(['Several backends were found. Pass one, or run `belay setup`:', ...lines].join('\n'));
}

function flagFor(server: Server): string {
  const { name, isPreset } = backendNamed(server.backend);
  return isAgent(server) ? `--model ${name}` : isPreset ? `--backend ${name}` : `--${name}`;
}

/** The first of a backend's usual URLs where a model server answers. Other programs use those ports too. */
export async function findServer(kind: BackendKind, env: Env): Promise<Found | undefined> {
  const probes = usualUrls(kind, env).map(async (url) => {
    const server = { backend: kind.name, url, key: usualKey(kind, url, env), sign: `running at ${url}` };
    const answers = await listModels(endpointOf(server, { env }), PROBE_LIMIT_MS).catch((error: unknown) =>
      isLoading(faultOf(error)),
    );
    return answers ? server : undefined;
  });
  return (await Promise.all(probes)).find((server) => server !== undefined);
}

function findVariable(kind: BackendKind, env: Env): Found | undefined {
  // OPENAI_BASE_URL points OPENAI_API_KEY at a compatible server, which is one find and not two.
  if (kind.name === 'openai' && env.OPENAI_BASE_URL?.trim()) return undefined;
  const isKeyed = kind.hosted || isInstalledAgent(kind, env);
  const name = (isKeyed ? kind.keyVariables : [kind.urlVariable]).find((name) => name && env[name]?.trim());
  return name ? { backend: kind.name, sign: `${name} is set` } : undefined;
}

function findLogin(kind: BackendKind, env: Env): Found | undefined {
  const isLoggedIn = isInstalledAgent(kind, env) && ownLogin(kind.name, env);
  return isLoggedIn ? { backend: kind.name, sign: 'you are logged in to it', isByLogin: true } : undefined;
}

const isInstalledAgent = ({ name, protocol }: BackendKind, env: Env): boolean =>
  protocol === 'agent' && Boolean(findProgram(name, env));

export function nothingFound(env: Env): string {
  const agents = BACKENDS.filter((kind) => isInstalledAgent(kind, env)).map(({ name }) => name);
  const keys = BACKENDS.flatMap((kind) => (kind.hosted && !kind.isPreset ? kind.keyVariables : []));
  const servers = BACKENDS.flatMap((kind) =>
    kind.start && !kind.isPreset ? `${kind.name} at ${usualUrls(kind, env).join(' or ')}` : [],
  );
  return [
    'No model is configured, and none was found. `belay setup` helps you choose one.',
    `  Not set:     ${keys.join(', ')}, OPENAI_BASE_URL, or a preset's key such as OPENROUTER_API_KEY`,
    `  Not running: ${servers.join(', ')}`,
    ...(agents.length > 0 ? [`  Installed, but with no login that Belay can use: ${agents.join(', ')}`] : []),
    'For a local model, run `ollama serve` and `ollama pull MODEL`. For a hosted one, set its key and pass --model.',
    'For any OpenAI-compatible server, pass --url URL. `belay demo` needs no model.',
  ].join('\n');
}

/** The first chat model of a server that the user runs. Where models cost money, the choice is the user's, unless `any` will do. */
export async function pickModel(endpoint: Endpoint, note: (text: string) => void, any = false): Promise<string> {
  const { kind, url, key } = endpoint;
  const ask = `Pass --model NAME, or set ${kind.modelVariable ?? '"model" in the config'}.`;
  if (kind.hosted && !any) throw new UsageError(`No model is named for ${kind.name}. ${ask}`);

  const models = (await modelsOnceReady(endpoint, note))?.map(({ name }) => name).filter(isForChat);
  if (!models) throw new UsageError(`${url} does not list its models. ${ask}`);
  const [first, ...others] = models;
  if (!first) {
    throw new UsageError(`${url} has no chat model. ${kind.name === 'ollama' ? 'Run `ollama pull MODEL`.' : ask}`);
  }
  if (key && !any && !kind.start && others.length > 0) {
    throw new UsageError(`${url} has ${models.length} models, such as ${models.slice(0, 3).join(', ')}. ${ask}`);
  }
  note(`Using ${first}, the ${others.length > 0 ? 'first' : 'only'} chat model at ${url}.`);
  return first;
}

/** The config's model, or another in its place if the local server no longer has it. */
export async function savedOrAnother(endpoint: Endpoint, saved: string, note: (text: string) => void): Promise<string> {
  const models = (await listModels(endpoint, PROBE_LIMIT_MS).catch(() => undefined)) ?? [];
  const other = isListed(saved, models) ? undefined : models.find(({ name }) => isForChat(name))?.name;
  if (other) note(`${endpoint.url} does not have ${saved}, so using ${other}. \`belay setup\` saves another choice.`);
  return other ?? saved;
}

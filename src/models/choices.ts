// How flags, the router and the default choice combine. Nothing here touches the network.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Config } from '../config/config.ts';
import type { ModelChoice, Preset, Price, Stage } from '../config/model-settings.ts';
import { UsageError } from '../core/errors.ts';
import type { Env } from './backend-kind.ts';
import { backendNamed, findBackend, kindFor } from './backends.ts';
import type { KeySource, Server } from './endpoint.ts';
import { cleanUrl, usualUrls } from './urls.ts';

/** How a model is asked. Unlike the rest of a choice, this holds across backends. */
export type Manner = Pick<ModelChoice, 'think' | 'temperature' | 'timeout' | 'retries' | 'codeBlocks'>;

const mannerOf = (under: Manner, over: Manner = {}): Manner => ({
  think: over.think ?? under.think,
  temperature: over.temperature ?? under.temperature,
  timeout: over.timeout ?? under.timeout,
  retries: over.retries ?? under.retries,
  codeBlocks: over.codeBlocks ?? under.codeBlocks,
});

/** What is decided so far. `backend` is a built-in kind or a command's name, and `url` is clean. */
export interface Choice extends Partial<Server>, Manner {
  model?: string | undefined;
  contextLimit?: number | undefined;
  price?: Price | undefined;
}

interface Sources {
  config: Config;
  env: Env;
}

/** One layer on top of those before it. A string is the router's shorthand. */
export function overlay(under: Choice, layer: string | ModelChoice | undefined, sources: Sources): Choice {
  if (layer === undefined) return under;
  const over = spelledOut(layer, sources.config, sources.env, under);
  const preset = over.backend ? presetNamed(over.backend, sources.config) : undefined;
  if (!preset) return merge(under, over, sources.env);
  const base = preset.command
    ? merge({ ...mannerOf(under), ...commandChoice(over.backend ?? '', preset) }, preset, sources.env)
    : merge(mannerOf(under), { ...preset, backend: preset.backend ?? builtInFor(over.backend, preset) }, sources.env);
  return merge(base, { ...over, backend: undefined }, sources.env);
}

/** Paths are fixed now, since the command will be started in other folders. */
function commandChoice(name: string, preset: Preset): Choice {
  const fixed = (path: string): string => resolve(path.replace(/^~(?=\/|$)/, homedir()));
  const located = ([program = '', ...rest]: string[] = []): string[] => [
    program.includes('/') ? fixed(program) : program,
    ...rest,
  ];
  const { command, probe, modelsCommand, readPaths } = preset;
  return {
    backend: name.toLowerCase(),
    command: {
      ...preset,
      command: located(command),
      probe: probe && located(probe),
      modelsCommand: modelsCommand && located(modelsCommand),
      readPaths: readPaths?.map(fixed),
    },
  };
}

/** A preset of the user's that has a URL and a service's name may be any gateway to that service. */
function builtInFor(name: string | undefined, { url }: Preset): string {
  const kind = findBackend(name ?? '');
  return kind && !(kind.isPreset && url) ? kind.name : 'openai-compat';
}

function presetNamed(name: string, { backends = {} }: Config): Preset | undefined {
  return Object.entries(backends).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

/** Whether a choice is of a server that may stand in front of other services, and name its models after them. */
function isOnGateway(choice: Pick<ModelChoice, 'backend' | 'url'>, config: Config, env: Env): boolean {
  const preset = choice.backend ? presetNamed(choice.backend, config) : undefined;
  const kind = findBackend(
    (preset ? (preset.backend ?? builtInFor(choice.backend, preset)) : choice.backend) ?? 'openai-compat',
  );
  if (!kind || !['openai-compat', 'openai', 'anthropic'].includes(kind.name)) return false;
  const url = choice.url || preset?.url || env[kind.urlVariable ?? '']?.trim();
  return Boolean(url) && !kind.urls.some((own) => url?.startsWith(own));
}

/**
 * Moves a leading backend name out of the model, unless the layer names its server in another way. A service's name
 * alone is a model's, as `mistral` is on Ollama, and so is `groq/NAME` where the choice `under` this one is a gateway.
 */
export function spelledOut(
  layer: string | ModelChoice,
  config: Config,
  env: Env = {},
  under: Pick<ModelChoice, 'backend' | 'url'> = config,
): ModelChoice {
  function isBackend(name: string): boolean {
    const kind = findBackend(name);
    if (presetNamed(name, config) || (kind && !kind.isPreset)) return true;
    return Boolean(kind) && name !== layer && !isOnGateway(under, config, env);
  }
  if (typeof layer === 'string')
    return isBackend(layer) ? { backend: layer } : spelledOut({ model: layer }, config, env, under);
  const [, backend = '', model] = /^([^/]+)(?:\/(.*))?$/s.exec(layer.model ?? '') ?? [];
  if (model === undefined && !needsNoModel(backend, config)) return layer;
  return layer.backend || layer.url || !isBackend(backend) ? layer : { ...layer, backend, model };
}

/** The names that mean a backend even with no slash after them: those of agent CLIs, and `api`. */
function needsNoModel(name: string, config: Config): boolean {
  const preset = presetNamed(name, config);
  return Boolean(preset?.command) || name === 'api' || findBackend(preset?.backend ?? name)?.protocol === 'agent';
}

/** Nothing is inherited from another backend, no price from another model, and no key from another host. */
function merge(under: Choice, over: ModelChoice, env: Env): Choice {
  const name = over.backend || under.backend || (over.url ? 'openai-compat' : undefined);
  const command = over.backend ? undefined : under.command;
  const kind = name ? kindFor({ backend: name, command }) : undefined;
  const kept = (under.backend && under.backend !== kind?.name) || under.command !== command ? {} : under;
  const url = kind && over.url ? cleanUrl(over.url, kind) : kept.url;
  const isOtherModel = over.model && kept.model && over.model !== kept.model;
  const price = over.price ?? (isOtherModel ? undefined : kept.price);
  const merged = {
    backend: kind?.name,
    ...(command && { command }),
    url,
    model: over.model || kept.model,
    contextLimit: over.contextLimit ?? kept.contextLimit,
    ...(price && { price }),
    ...mannerOf(under, over),
  };
  const moved = over.url && kept.backend && hostOf(kept, env) !== hostOf(merged, env);
  return { ...merged, key: over.apiKeyEnv ? variable(over.apiKeyEnv) : moved ? undefined : kept.key };
}

function variable(name: string): KeySource {
  if (/^[A-Za-z_]\w*$/.test(name)) return { from: 'variable', name };
  throw new UsageError(
    '"apiKeyEnv" takes the name of an environment variable, such as MY_KEY, and not the key itself.',
  );
}

/** Tells one server from another, for deciding whether a key may go there. */
export function hostOf({ backend, url, command }: Choice, env: Env): string | undefined {
  const at = url ?? (backend && usualUrls(kindFor({ backend, command }), env)[0]);
  return at ? new URL(at).origin : backend;
}

const USUAL_SPLIT = { plan: 'claude', implement: 'api', repair: 'api', review: 'claude' };

/** With a Claude subscription and an API credential, and nothing chosen, a task's stages are split between them. */
export function withUsualSplit(
  { flags, config, env, note }: Sources & { flags: ModelChoice; note(text: string): void },
  stages: readonly (Stage | 'chat')[],
): Config {
  const isChosen = [flags, config].some(({ backend, model, url }) => backend || model || url);
  const isRouted = stages.some((stage) => stage === 'chat' || config.router?.[stage]);
  const has = (name: string): boolean => Boolean(env[name]?.trim());
  const hasBoth = has('CLAUDE_CODE_OAUTH_TOKEN') && backendNamed('anthropic').keyVariables.some(has);
  if (isChosen || isRouted || !hasBoth) return config;
  if (!config.router?.claudeFallbackToApi) {
    note('No backend was chosen, so claude plans and reviews, and the Anthropic API implements and repairs.');
  }
  return { ...config, router: { ...config.router, ...USUAL_SPLIT } };
}

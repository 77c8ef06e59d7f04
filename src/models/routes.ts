import { resolve } from 'node:path';
import { STAGES } from '../config/choices.ts';
import type { Config } from '../config/config.ts';
import type { Stage, Think } from '../config/model-settings.ts';
import { UsageError } from '../core/errors.ts';
import type { BackendKind, Env } from './backend-kind.ts';
import { isAgent, isAtVendor, kindFor } from './backends.ts';
import { type Choice, hostOf, overlay, spelledOut } from './choices.ts';
import { type Credentials, type Endpoint, endpointOf, type Server, usualKey } from './endpoint.ts';
import type { Picker, Route } from './route.ts';
import { missingUrl, usualUrls } from './urls.ts';

export interface ModelFlags {
  backend?: string | undefined;
  model?: string | undefined;
  url?: string | undefined;
  /** `-` means no key. */
  apiKey?: string | undefined;
  contextLimit?: number | undefined;
  think?: Think | undefined;
  skipHealthCheck?: boolean | undefined;
}

/**
 * Puts choices of a model on top of each other, the weakest first: a project's preference, the flags, a person's pick.
 * A model, an address, a key and a window belong to one backend, so none of them follows a change of backend.
 */
export function layerChoices(layers: readonly (ModelFlags | undefined)[], config: Config, env: Env): ModelFlags {
  let chosen: ModelFlags = {};
  for (const layer of layers.filter((each) => each !== undefined)) {
    const { url, model, backend } = spelledOut(layer, config, env, chosen.backend || chosen.url ? chosen : config);
    // An address alone means an OpenAI-compatible server, on which a model that was named alone is still wanted.
    const before = chosen.backend ?? (chosen.url ? 'openai-compat' : undefined);
    const isOther = backend ? backend !== (before ?? config.backend) : url && before && before !== 'openai-compat';
    const kept = isOther ? {} : chosen;
    chosen = {
      backend: backend ?? kept.backend,
      url: url ?? kept.url,
      model: model ?? kept.model,
      apiKey: layer.apiKey ?? kept.apiKey,
      contextLimit: layer.contextLimit ?? kept.contextLimit,
      think: layer.think ?? chosen.think,
    };
  }
  return chosen;
}

interface RouteOptions {
  flags: ModelFlags;
  config: Config;
  env: Env;
  stage?: Stage | undefined;
  /** A resumed run's route, which takes the place of the config. */
  previous?: Route | undefined;
  /** Told of whatever was chosen for the user. */
  note(text: string): void;
  pick?: Picker | undefined;
}

const discovery = (): Promise<typeof import('./discovery.ts')> => import('./discovery.ts');

/** Flags beat the router, which beats the default choice. Servers are asked only for what those leave open. */
export async function chooseRoute(options: RouteOptions): Promise<Route> {
  const { flags, env, note, previous } = options;
  const choice = await chooseServer(options);
  if (choice.backend === 'scripted') return scriptedRoute(choice);

  const kind = kindFor(choice);
  const endpoint = (): Endpoint => endpointOf(choice, { env, apiKey: flags.apiKey });
  const named = choice.model || (kind.modelVariable && env[kind.modelVariable]?.trim()) || kind.defaultModel;
  if (!named)
    return { ...choice, model: await (await discovery()).pickModel(endpoint(), note, meansAnyModel(options)) };
  const mayBeGone = kind.start && !flags.model && !previous && !flags.skipHealthCheck;
  return { ...choice, model: mayBeGone ? await (await discovery()).savedOrAnother(endpoint(), named, note) : named };
}

/** The name `api` stands for Anthropic's protocol at whatever model its endpoint offers. */
const meansAnyModel = (options: RouteOptions): boolean =>
  [options.flags.model, options.stage && options.config.router?.[options.stage]].includes('api') || fallsBack(options);

/** A route whose model may still be open. */
export async function chooseServer(options: RouteOptions): Promise<Choice & Server> {
  const { env, note, pick } = options;
  const choice = withFlagKey(chosen(options), options);
  if (choice.backend === 'scripted') return { ...choice, backend: 'scripted' };
  if (!choice.backend && choice.key && choice.key.from !== 'none') {
    throw new UsageError('A key was given, but not whom it is for. Add a backend flag, such as --anthropic, or --url.');
  }

  const place = choice.backend ? choice : await (await discovery()).discover(env, note, pick);
  const kind = kindFor({ ...place, backend: place.backend ?? '' });
  if (kind.protocol === 'agent') {
    return { ...choice, backend: kind.name, key: choice.key ?? usualKey(kind, choice.url, env) };
  }
  const url = place.url ?? (await usualUrl(kind, env));
  const key = choice.key ?? usualKey(kind, url, env);
  if (key.from === 'none' && isAtVendor(kind, url)) {
    throw new UsageError(`${kind.name} needs a key. Set ${kind.keyVariables[0]}, or pass --api-key.`);
  }
  return { ...choice, backend: kind.name, url, key };
}

/** The health check. Throws a `UserError` with the fix if nothing listens or the key is rejected. */
export async function checkRoute(route: Route, credentials: Credentials, note?: (text: string) => void): Promise<void> {
  if (route.backend === 'scripted') (await import('./scripted.ts')).scriptedModel(route);
  else if (isAgent(route)) (await import('./agents/agent.ts')).checkAgent(route, credentials);
  else await (await import('./catalogue.ts')).checkHealth(endpointOf(route, credentials), route.model, note);
}

function fallsBack(options: RouteOptions): boolean {
  const { flags, config, stage } = options;
  const isWanted = stage && config.router?.claudeFallbackToApi && !flags.backend && !flags.model && !flags.url;
  return Boolean(isWanted) && layered(options).backend === 'claude';
}

function chosen(options: RouteOptions): Choice {
  const choice = layered(options);
  return fallsBack(options) ? overlay(choice, 'api', options) : choice;
}

function layered(options: RouteOptions): Choice {
  const { flags, config, stage, previous } = options;
  if (previous?.url) return overlay(previous, flags, options);
  const usual = previous ?? overlay({}, config, options);
  // As in the router, a bare model name means one on the default backend.
  const isRouted = stage && !previous && !(flags.model && usual.backend);
  const start = isRouted ? overlay(usual, config.router?.[stage], options) : usual;
  const layer = { ...flags, backend: flags.backend ?? (flags.url && 'openai-compat') };
  const choice = overlay(start, layer, options);
  // Flags that take a stage off its routed backend find the default choice, not a blank.
  return isRouted && choice.backend !== start.backend ? overlay(usual, layer, options) : choice;
}

/** `--api-key` is for the run's main server. A stage that the router sends elsewhere does not get it. */
function withFlagKey(choice: Choice, options: RouteOptions): Choice {
  const { flags, config, env, stage } = options;
  if (!flags.apiKey) return choice;
  const keyed: Choice = { ...choice, key: { from: flags.apiKey === '-' ? 'none' : 'flag' } };
  if (!stage || !config.router?.[stage]) return keyed;

  const hostAt = (at?: string): string | undefined =>
    hostOf(chosen({ ...options, previous: undefined, stage: at as Stage | undefined }), env);
  const main = hostAt();
  if (main) return hostAt(stage) === main ? keyed : choice;
  if (new Set(STAGES.filter((each) => config.router?.[each]).map(hostAt)).size === 1) return keyed;
  throw new UsageError('The router uses several servers, so it is unclear which --api-key is for. Use "apiKeyEnv".');
}

async function usualUrl(kind: BackendKind, env: Env): Promise<string> {
  const urls = usualUrls(kind, env);
  const url = (urls.length > 1 ? await (await discovery()).findServer(kind, env) : undefined)?.url ?? urls[0];
  if (!url) throw missingUrl(kind);
  return url;
}

function scriptedRoute({ model, contextLimit, price }: Choice): Route {
  if (!model) throw new UsageError('The scripted backend plays a file of replies. Pass --model scripted/FILE.json.');
  return { backend: 'scripted', model: resolve(model), contextLimit, ...(price && { price }) };
}

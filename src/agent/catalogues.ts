import { STAGES } from '../config/choices.ts';
import type { Config } from '../config/config.ts';
import type { Surroundings } from '../config/host.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { isAgent } from '../models/backends.ts';
import { type Listing, modelsOnceReady } from '../models/catalogue.ts';
import { spelledOut } from '../models/choices.ts';
import { findAll, nothingFound } from '../models/discovery.ts';
import { endpointOf } from '../models/endpoint.ts';
import type { Route } from '../models/route.ts';
import { chooseServer, type ModelFlags } from '../models/routes.ts';

export interface Catalogue {
  /** A backend or a preset: what goes before the slash in `--model`. */
  backend: string;
  url?: string | undefined;
  models: Listing[];
  error?: string;
}

type Note = (text: string) => void;

/** What the backend that the flags choose offers, or else each backend that is configured or found. */
export async function cataloguesFor(
  flags: ModelFlags,
  config: Config,
  around: Surroundings,
  note: Note,
): Promise<Catalogue[]> {
  const isChosen = flags.backend || flags.url || flags.model || flags.apiKey;
  const choices = isChosen ? [flags] : await everyBackend(config, around);
  const all = await Promise.all(choices.map((choice) => catalogueFor(choice, config, around, note)));
  return [...new Map(all.map((each) => [`${each.backend} ${each.url}`, each])).values()];
}

async function everyBackend(config: Config, { env }: Surroundings): Promise<ModelFlags[]> {
  const routed = STAGES.map((stage) => spelledOut(config.router?.[stage] ?? {}, config)).filter(({ url }) => !url);
  const others = [...routed, ...(await findAll(env))].flatMap(({ backend }) => backend ?? []);
  const names = [...new Set([...Object.keys(config.backends ?? {}), ...others])];
  const choices = [...(config.backend || config.url ? [{}] : []), ...names.map((backend) => ({ backend }))];
  if (choices.length === 0) throw new UsageError(nothingFound(env));
  return choices;
}

async function catalogueFor(flags: ModelFlags, config: Config, around: Surroundings, note: Note): Promise<Catalogue> {
  let place: Omit<Catalogue, 'models'> = { backend: flags.backend ?? config.backend ?? 'openai-compat' };
  try {
    const server = await chooseServer({ flags, config, env: around.env, note });
    place = { backend: flags.backend ?? server.backend, url: server.url };
    const models = await modelsAt({ ...server, model: server.model ?? '' }, config, around, note);
    return models ? { ...place, models } : { ...place, models: [], error: 'It does not list its models.' };
  } catch (error) {
    return { ...place, models: [], error: around.redact(messageOf(error)) };
  }
}

async function modelsAt(
  route: Route,
  config: Config,
  around: Surroundings,
  note: Note,
): Promise<Listing[] | undefined> {
  if (!isAgent(route)) return route.url ? modelsOnceReady(endpointOf(route, around), note) : undefined;
  const { withAgent } = await import('./agent-cli.ts');
  const { agentModels, checkLogin } = await import('../models/agents/inquiries.ts');
  return withAgent(around, route, { config, sandbox: undefined }, async (agent) => {
    if (agent.borrowed) await checkLogin(agent);
    return agentModels(agent);
  });
}

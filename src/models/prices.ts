import { STAGES } from '../config/choices.ts';
import type { Config } from '../config/config.ts';
import type { Price } from '../config/model-settings.ts';
import type { Usage } from '../core/messages.ts';
import type { Model } from '../core/model.ts';
import type { Env } from './backend-kind.ts';
import { backendNamed, isAgent } from './backends.ts';
import { overlay } from './choices.ts';
import type { Route } from './route.ts';
import { isLoopback } from './urls.ts';

const SHORT_PROMPT = 100_000;
const SOME_USAGE: Usage = { inputTokens: 1000, outputTokens: 100, cachedTokens: 0 };

/** The model, with the cost of each reply where that is known. */
export function priced(model: Model, route: Route): Model {
  return {
    ...model,
    async reply(request) {
      const reply = await model.reply(request);
      return { ...reply, usage: { ...reply.usage, cost: await costOf(reply.usage, route) } };
    },
  };
}

/** What some tokens cost at a price that the user gave. A server that counts none has still used some. */
export function costAt(
  { input, output, cachedInput = input, cacheWrite = input }: Price,
  usage: Usage,
): number | undefined {
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0 } = usage;
  if (inputTokens + outputTokens === 0 && input + output > 0) return undefined;
  const fresh = Math.max(inputTokens - cachedTokens - cacheWriteTokens, 0);
  return (fresh * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
}

/** Whether a route is an agent CLI whose finished turns have a cost without any `price`. */
export const countsItsCost = ({ backend, command }: Route): boolean =>
  !command && ['claude', 'codex'].includes(backend);

/** Whether it is plain, before any request, that a route's cost could not be counted. */
export async function isPriceUnknown(route: Route): Promise<boolean> {
  if (route.price) return false;
  return isAgent(route) ? !countsItsCost(route) : (await costOf(SOME_USAGE, route)) === undefined;
}

/** The price that a config gives a route's model: in the router, in a preset or as the default. */
export function configuredPrice({ backend, model }: Route, config: Config, env: Env): Price | undefined {
  const usual = overlay({}, config, { config, env });
  const layers = [...STAGES.map((stage) => config.router?.[stage]), ...Object.keys(config.backends ?? {})];
  return [...layers.map((layer) => overlay(usual, layer, { config, env })), usual].find(
    (choice) => choice.price && (choice.backend ?? backend) === backend && (choice.model ?? model) === model,
  )?.price;
}

/** Whether a route is to a model that runs on this machine, and to which the user has given no price. */
export function isFreeAndLocal(route: Route): boolean {
  const { backend, url, model, price } = route;
  if (!url || isAgent(route) || (price && price.input + price.output > 0)) return false;
  return isLoopback(new URL(url)) && backendNamed(backend).start !== undefined && !/[:-]cloud$/.test(model);
}

async function costOf(usage: Usage, route: Route): Promise<number | undefined> {
  const { backend, url, model, price } = route;
  if (price) return costAt(price, usage);
  if (!url || isFreeAndLocal(route)) return 0;
  const { hosted, pricedAs = backend } = backendNamed(backend);
  // A local gateway may front any provider, and a server that counts no tokens may still charge for them.
  if ((isLoopback(new URL(url)) && !hosted) || usage.inputTokens === 0) return undefined;
  return listPrice(usage, model, hosted ? { providerId: pricedAs } : { providerApiUrl: url });
}

/** The price of many requests' tokens, at the rate for short prompts, which their sum must not seem to exceed. */
export async function priceOfSum(usage: Usage, model: string, providerId: string): Promise<number | undefined> {
  const parts = Math.ceil(usage.inputTokens / SHORT_PROMPT);
  if (parts === 0) return undefined;
  const { inputTokens, outputTokens, cachedTokens } = usage;
  const part = {
    inputTokens: inputTokens / parts,
    outputTokens: outputTokens / parts,
    cachedTokens: cachedTokens / parts,
  };
  const price = await listPrice(part, model, { providerId });
  return price === undefined ? undefined : price * parts;
}

async function listPrice(
  usage: Usage,
  model: string,
  provider: { providerId: string } | { providerApiUrl: string },
): Promise<number | undefined> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const tokens = {
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cachedTokens,
    cache_write_tokens: usage.cacheWriteTokens,
  };
  try {
    return calcPrice(tokens, model, provider)?.total_price;
  } catch {
    return undefined; // The server's counts do not add up.
  }
}

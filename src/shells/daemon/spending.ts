// What the day's runs have cost. Money that cannot be counted is not free.
import { spendingIn } from '../../core/events.ts';
import type { Row } from '../../core/status.ts';
import { distinctRoutes, type Settings, settingsIn } from '../../execution/settings.ts';
import { configuredPrice, costAt, countsItsCost, isPriceUnknown } from '../../models/prices.ts';
import type { Route } from '../../models/route.ts';
import type { Daemon } from './context.ts';

const DAY_MS = 86_400_000;

/** A run keeps the settings that it began with, but takes a price that the config has been given since. */
export function withPrices({ config, host, maxDailyCost }: Daemon, settings: Settings): Settings {
  if (maxDailyCost === undefined) return settings;
  const priced = (route: Route): Route => ({
    ...route,
    price: route.price ?? configuredPrice(route, config, host.env),
  });
  const routes = Object.entries(settings.routes).map(([stage, route]) => [stage, priced(route)]);
  return { ...settings, routes: Object.fromEntries(routes) };
}

/** A model that one of these runs would use, and whose cost could not be counted. */
export async function unpricedModelIn(daemon: Daemon, runs: readonly Row[]): Promise<string | undefined> {
  for (const { id } of runs) {
    for (const route of distinctRoutes(withPrices(daemon, settingsIn(await daemon.host.store.read(id))))) {
      if (await isPriceUnknown(route)) return `${route.backend}/${route.model}`;
    }
  }
  return undefined;
}

/** The dollars spent on a UTC day, and a model whose share of them cannot be counted. */
export async function spendingOn(
  daemon: Daemon,
  runs: readonly string[],
  day: string,
): Promise<{ spent: number; unpriced?: string }> {
  // What is stamped with the next day was spent before the clock was set back over midnight.
  const end = new Date(Date.parse(day) + 2 * DAY_MS).toISOString();
  let [spent, dearest, interrupted] = [0, 0, 0];
  for (const id of runs) {
    const entries = await daemon.host.store.read(id);
    const routes = distinctRoutes(withPrices(daemon, settingsIn(entries)));
    for (const entry of entries) {
      const spending = entry.at >= day && entry.at < end ? spendingIn(entry) : undefined;
      if (!spending) continue;
      const { model, usage } = spending;
      const route = routeOf(model, routes);
      const cost = usage.cost ?? (route?.price && costAt(route.price, usage));
      const wasInterrupted = route && countsItsCost(route) && usage.inputTokens === 0;
      if (cost === undefined && !wasInterrupted) return { spent, unpriced: model };
      if (cost === undefined) interrupted++;
      spent += cost ?? 0;
      dearest = Math.max(dearest, cost ?? 0);
    }
  }
  // An agent CLI that is interrupted never says what its turn has cost.
  return { spent: spent + interrupted * dearest };
}

/** An agent CLI names the model that it used, which need not be the one that it was given. */
const routeOf = (name: string, routes: readonly Route[]): Route | undefined =>
  routes.find(({ backend, model }) => name === `${backend}/${model}`) ??
  routes.find(({ backend, url }) => !url && name.split('/')[0] === backend);

// How many fresh attempts a task gets, and how they are made to differ.
import { isFreeAndLocal } from '../models/prices.ts';
import type { Route } from '../models/route.ts';
import type { Settings } from './settings.ts';

/** An attempt in code blocks is one short reply, where one with tools is a whole conversation. */
const ATTEMPTS_WHEN_FREE = { withTools: 3, inCodeBlocks: 8 };
const LEAST_TEMPERATURE_OF_RETRY = 0.8;

/** The default follows the model that the run has now, so a run that is resumed on a paid model starts no more. */
export function attemptsAllowed({ attempts, routes: { implement } }: Settings, inCodeBlocks = false): number {
  if (attempts !== undefined || !implement || !isFreeAndLocal(implement)) return attempts ?? 1;
  return inCodeBlocks ? ATTEMPTS_WHEN_FREE.inCodeBlocks : ATTEMPTS_WHEN_FREE.withTools;
}

/** For an attempt after the first, which must not merely repeat it. */
export function temperatureOfRetry(route: Route): number | undefined {
  // A provider's own default is high enough, and many of their models take no other.
  if (route.temperature === undefined && !isFreeAndLocal(route)) return undefined;
  return Math.max(route.temperature ?? 0, LEAST_TEMPERATURE_OF_RETRY);
}

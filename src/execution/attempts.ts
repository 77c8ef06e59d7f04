// How many fresh attempts a task gets, and how they are made to differ.
import { isFreeAndLocal } from '../models/prices.ts';
import type { Route } from '../models/route.ts';
import type { Settings } from './settings.ts';

const ATTEMPTS_WHEN_FREE = 5;
const LEAST_TEMPERATURE_OF_RETRY = 1;

/** The default follows the model that the run has now, so a run that is resumed on a paid model starts no more. */
export const attemptsAllowed = ({ attempts, routes: { implement } }: Settings): number =>
  attempts ?? (implement && isFreeAndLocal(implement) ? ATTEMPTS_WHEN_FREE : 1);

/**
 * The temperature for an attempt after the first, which must not merely repeat it. A provider's own default is as high
 * already, and many of their models take no other.
 */
export function temperatureOfRetry(route: Route): number | undefined {
  if (route.temperature === undefined && !isFreeAndLocal(route)) return undefined;
  return Math.max(route.temperature ?? 0, LEAST_TEMPERATURE_OF_RETRY);
}

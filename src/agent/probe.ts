import type { Surroundings } from '../config/host.ts';
import { isAgent } from '../models/backends.ts';
import { type Probe, probe, tryModel } from '../models/probe.ts';
import type { Route } from '../models/route.ts';
import type { withAgent } from './agent-cli.ts';

/** Tries a model or an agent CLI with one turn that holds no project data, and a model with the trial if asked. Throws the cause and the fix. */
export async function probeRoute(
  route: Route,
  around: Surroundings,
  chosen: Parameters<typeof withAgent>[2] & { tryModel?: boolean | undefined },
  note: (text: string) => void,
): Promise<Probe> {
  if (!isAgent(route)) return (chosen.tryModel ? tryModel : probe)(route, around, note);
  const [{ withAgent }, { tryTurn }] = await Promise.all([
    import('./agent-cli.ts'),
    import('../models/agents/inquiries.ts'),
  ]);
  const started = Date.now();
  const model = await withAgent(around, route, chosen, tryTurn);
  return {
    model: `${route.backend}/${model}`,
    url: route.url,
    takesTools: true,
    seconds: (Date.now() - started) / 1000,
  };
}

import type { Backend } from '../core/backend.ts';
import { circuit } from '../core/circuit.ts';
import { temperatureOfRetry } from '../execution/attempts.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { isAgent } from '../models/backends.ts';
import { connect } from '../models/connect.ts';
import { priced } from '../models/prices.ts';
import type { Route } from '../models/route.ts';
import { forgiving } from '../models/small/forgiving.ts';
import type { Consultation } from './consultation.ts';

/** The backend for a route, and its context window in tokens where that is known. */
export async function backendFor(
  live: LiveRun,
  route: Route,
  { workspace, variation: { isRetry, codeBlocks, rewrites } = {} }: Consultation,
): Promise<{ backend: Backend; contextLimit: number | undefined }> {
  const { host, settings } = live;
  // A resumed run may name variables that no config at hand does.
  for (const { key } of Object.values(settings.routes)) if (key?.from === 'variable') host.conceal(key.name);
  if (isAgent(route)) {
    const { cliBackend } = await import('./agent-cli.ts');
    return { backend: cliBackend(live, route, workspace), contextLimit: route.contextLimit };
  }
  const sampled = isRetry ? { ...route, temperature: temperatureOfRetry(route) } : route;
  const model = forgiving(priced(await connect(sampled, host), route));
  if (settings.routes.chat) return { backend: circuit(model), contextLimit: model.contextLimit };
  const { throughCodeBlocks } = await import('../models/small/code-blocks.ts');
  const { needsCodeBlocks } = await import('../models/small/choosing.ts');
  const isTooSmall = async (): Promise<boolean> => codeBlocks ?? needsCodeBlocks(route, host);
  const driven = throughCodeBlocks(model, { isTooSmall, isRetry, rewrites });
  return { backend: circuit(driven), contextLimit: model.contextLimit };
}

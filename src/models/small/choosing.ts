// Which models answer a task in code blocks instead of with tools.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Host } from '../../config/host.ts';
import { codeBlocksFile } from '../../config/state-folder.ts';
import { isAgent } from '../backends.ts';
import { endpointOf } from '../endpoint.ts';
import type { Route } from '../route.ts';
import { parametersOf } from '../window.ts';

/** A smaller model would spend minutes on failed calls before it showed that it cannot use tools. */
const PARAMETERS_FOR_TOOLS = 2e9;

/** The server is asked once in a run, so that a slow answer cannot change how its later turns are put. */
const sizes = new WeakMap<Route, Promise<number | undefined>>();

const nameOf = ({ backend, model }: Route): string => `${backend}/${model}`;

/** The config decides, or else what the model did in an earlier task, or else its size. */
export async function needsCodeBlocks(route: Route, host: Host): Promise<boolean> {
  if (isAgent(route)) return false;
  if (route.codeBlocks !== undefined || !route.url) return route.codeBlocks ?? false;
  if (existsSync(codeBlocksFile(host, nameOf(route)))) return true;
  if (!sizes.has(route)) sizes.set(route, parametersOf(endpointOf(route, host), route.model));
  const parameters = await sizes.get(route);
  return parameters !== undefined && parameters < PARAMETERS_FOR_TOOLS;
}

export function rememberCodeBlocks(route: Route, host: Host): void {
  const file = codeBlocksFile(host, nameOf(route));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${nameOf(route)}\n`);
}

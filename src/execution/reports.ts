import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { reportsFolder } from '../config/state-folder.ts';
import type { LiveRun } from './live-run.ts';

/** Where a run's report of this name goes. Its folder exists afterwards. */
export function reportFile({ host, id }: LiveRun, name: string): string {
  const folder = reportsFolder(host, id);
  mkdirSync(folder, { recursive: true });
  return join(folder, name);
}

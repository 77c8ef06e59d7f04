// How long a project's checks last took, so that a chat can offer slow ones in place of running them.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { isCached } from './cache.ts';
import type { Verifier } from './verifier.ts';

type Project = Pick<Verifier, 'cache' | 'folder' | 'settings'>;

const fileOf = ({ cache, folder, settings }: Project): string =>
  join(cache, 'times', hashOf(JSON.stringify([folder, settings.commands])));

export function recordCheckTime(project: Project, ms: number): void {
  mkdirSync(dirname(fileOf(project)), { recursive: true });
  writeFileSync(fileOf(project), String(ms));
}

/** In milliseconds, or 0 where that is not known. */
export const checkTimeOf = (project: Project): number =>
  (isCached(fileOf(project)) && Number(readFileSync(fileOf(project), 'utf8'))) || 0;

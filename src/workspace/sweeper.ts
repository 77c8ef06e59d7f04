// If Belay is killed during a command, the user's git must not find what the command has left. So a small process waits
// beside each command, and starts Belay once more to sweep.
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { sweep } from './git-guard.ts';
import { readUnsettled, writeUnsettled } from './unsettled.ts';

/** A container takes a moment to end, so there is a second sweep. */
const WAITS_MS = [0, 3000];

/** Has the survey in a command's own folder swept if this process dies before the function that this returns is called. */
export function sweepIfKilled(own: string, reach: string): () => void {
  const installed = realPathOf(dirname(createRequire(import.meta.url).resolve('belay-harness/package.json')));
  // The command could have rewritten a Belay that is installed within its reach.
  if (isWithin(reach, installed)) return () => {};
  const { PATH, HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME } = process.env;
  const line = [process.execPath, join(installed, 'bin', 'belay.js'), '--sweep', own];
  const keeper = spawn('/bin/sh', ['-c', 'read _ || exec "$@"', 'belay', ...line], {
    cwd: '/',
    env: { PATH, HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', () => {});
  keeper.stdin?.on('error', () => {});
  return () => void keeper.stdin?.end('\n');
}

/** The record stays, so that the next chat in the folder says what was set aside. */
export async function sweepAbandoned(own: string): Promise<void> {
  for (const wait of WAITS_MS) {
    await sleep(wait);
    const record = readUnsettled(own);
    if (!record?.survey) return;
    const aside = await sweep(record.survey, true);
    if (aside.length > 0) writeUnsettled(own, { ...record, aside: [...(record.aside ?? []), ...aside] });
  }
}

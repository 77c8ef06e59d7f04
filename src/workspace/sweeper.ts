// If Belay is killed during a command, the user's git must not find what the command has left. So a small process waits
// beside Belay from its first command on, and starts Belay once more to sweep.
import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { sweep } from './git-guard.ts';
import { readUnsettled, writeUnsettled } from './unsettled.ts';

/** A container takes a moment to end, so there is a second sweep. */
const WAITS_MS = [0, 3000];

const INSTALLED = realPathOf(dirname(createRequire(import.meta.url).resolve('belay-harness/package.json')));

/** Each line of its input lists the commands under way. If the last list is not empty, its program gets that list. */
const KEEPER = 'last=[]; while read -r line; do last=$line; done; [ "$last" = [] ] || exec "$@" "$last"';

/** The own folders of this process's commands that are under way. */
const underWay = new Set<string>();
let keeper: ChildProcess | undefined;

function startKeeper(): ChildProcess {
  const { PATH, HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME } = process.env;
  const line = [process.execPath, join(INSTALLED, 'bin', 'belay.js'), '--sweep'];
  const child = spawn('/bin/sh', ['-c', KEEPER, 'belay', ...line], {
    cwd: '/',
    env: { PATH, HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', () => {});
  child.stdin?.on('error', () => {});
  for (const handle of [child, child.stdin as Socket | null]) handle?.unref();
  return child;
}

function tellKeeper(): void {
  if (!keeper?.stdin?.writable) keeper = startKeeper();
  keeper.stdin?.write(`${JSON.stringify([...underWay])}\n`);
}

/** Has the survey in a command's own folder swept if this process dies before the function that this returns is called. */
export function sweepIfKilled(own: string, reach: string): () => void {
  // The command could have rewritten a Belay that is installed within its reach.
  if (isWithin(reach, INSTALLED)) return () => {};
  underWay.add(own);
  tellKeeper();
  return () => {
    underWay.delete(own);
    tellKeeper();
  };
}

/** The records stay, so that the next chat in each folder says what was set aside. `list` is the keeper's last line. */
export async function sweepAbandoned(list: string): Promise<void> {
  await Promise.allSettled((JSON.parse(list) as string[]).map(sweepAfter));
}

async function sweepAfter(own: string): Promise<void> {
  for (const wait of WAITS_MS) {
    await sleep(wait);
    const record = readUnsettled(own);
    if (!record?.survey) return;
    const aside = await sweep(record.survey, true);
    if (aside.length > 0) writeUnsettled(own, { ...record, aside: [...(record.aside ?? []), ...aside] });
  }
}

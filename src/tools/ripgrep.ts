import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../core/errors.ts';
import { CLOCK_MS, wasSteady } from '../sandbox/exact.ts';
import { type Place, privatePlaces } from './reach.ts';
import type { ToolContext } from './tool.ts';

const TIMEOUT_MS = 60_000;
const COMPLAINT_LENGTH = 4096;

// Ignore files above the workspace are no part of it: a `*` in the home's would hide every task's files.
const FLAGS = '--no-config --hidden --no-require-git --no-ignore-parent --no-ignore-global --no-messages'.split(' ');

export interface Pass {
  flags: string[];
  place: Place;
  /** The most results to give. */
  limit: number;
  /** What to show for one line from ripgrep, if anything. */
  show(line: string): string | undefined;
  /** The real paths of files that are not to be searched. */
  without: readonly string[];
  timeoutMs?: number;
}

export interface Found {
  results: string[];
  /** Why there may be more. `unreadable` says that some files could not be opened. */
  shortfall?: 'limit' | 'interrupted' | 'timed-out' | 'unreadable';
}

/** Whether any file in a folder holds one of these texts. They go in as input, so that no process list shows them. */
export async function holdsAny(texts: readonly string[], folder: string): Promise<boolean> {
  if (texts.length === 0) return false;
  const [{ spawnSync }, { rgPath }] = await Promise.all([import('node:child_process'), import('@vscode/ripgrep')]);
  const args = [...FLAGS, '--quiet', '--fixed-strings', '--file=-', '.'];
  return spawnSync(rgPath, args, { cwd: folder, env: {}, input: texts.join('\n'), timeout: TIMEOUT_MS }).status === 0;
}

/** Runs ripgrep in the workspace, and stops it once there are enough results. */
export async function ripgrep(pass: Pass, context: ToolContext, signal: AbortSignal): Promise<Found> {
  const { flags, place, limit, show, timeoutMs = TIMEOUT_MS } = pass;
  const [{ spawn }, { rgPath }] = await Promise.all([import('node:child_process'), import('@vscode/ripgrep')]);
  const paths = place.name === '.' ? [] : [place.name === '-' ? './-' : place.name];
  const isBusy = (context.background.opened()?.running.length ?? 0) > 0;
  // A file's times come from a coarse clock, so what was written just before the search needs a moment to look old.
  if (isBusy) await sleep(2 * CLOCK_MS);
  const since = Date.now() - CLOCK_MS;
  let hasSkipped = false;
  /** A command in the background could lead ripgrep out of the workspace, with a link that is gone again by now. */
  function isTrusted(line: string): boolean {
    const name = line.replace(/(\0|: binary file matches).*/s, '');
    const isSteady = !isBusy || wasSteady(context.root, join(context.root, name), since);
    hasSkipped ||= !isSteady;
    return isSteady;
  }
  const child = spawn(rgPath, [...FLAGS, ...exclusions(pass, context), ...flags, '--', ...paths], {
    cwd: context.root,
    env: {},
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
    timeout: timeoutMs,
  });

  const results: string[] = [];
  let [partial, complaint] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    // With `--crlf`, ripgrep also ends a bare file name with a CR.
    const trusted = lines.map((line) => line.replace(/\r$/, '')).filter(isTrusted);
    results.push(...trusted.flatMap((line) => show(line) ?? []));
    if (results.length > limit) child.kill();
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    if (complaint.length < COMPLAINT_LENGTH) complaint += chunk;
  });
  child.on('error', (error) => {
    complaint ||= error.message;
  });
  const code = await new Promise<number | null>((resolve) => child.on('close', resolve));

  if (results.length > limit) return { results: results.slice(0, limit), shortfall: 'limit' };
  if (signal.aborted) return { results, shortfall: 'interrupted' };
  if (code === null) return { results, shortfall: 'timed-out' };
  if (code === 0 || code === 1) return hasSkipped ? { results, shortfall: 'unreadable' } : { results };
  if (complaint && results.length === 0) throw new ToolError(`${complaint.trim()}\nMend the pattern and retry.`);
  return { results, shortfall: 'unreadable' };
}

/** A glob for exactly this path. */
const anchored = (path: string, root: string): string => join('/', relative(root, path)).replace(/[^\w/]/gu, '\\$&');

function exclusions({ place, without, flags }: Pass, context: ToolContext): string[] {
  const { folders, home } = privatePlaces(context);
  const dotfiles = home ? [join(anchored(home, context.root), '.*')] : [];
  const globs = ['.git', ...[...folders, ...without].map((path) => anchored(path, context.root)), ...dotfiles];
  const above = flags.includes('--no-ignore') ? [] : foldersAbove(place.name);
  const ignoreFiles = above.map((folder) => join(context.root, folder, '.gitignore'));
  return [
    ...globs.map((glob) => `--glob=!${glob}`),
    ...ignoreFiles.filter(existsSync).map((file) => `--ignore-file=${file}`),
  ];
}

const foldersAbove = (name: string): string[] => (name === '.' ? [] : [...foldersAbove(dirname(name)), dirname(name)]);

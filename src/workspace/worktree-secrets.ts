// A person who runs the program in a task's worktree puts their secret files there. Git is never started in a worktree,
// so its checkpoints stand for what is tracked.
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { findSecretFiles } from '../config/find-secret-files.ts';
import type { Host } from '../config/host.ts';
import { looksSecret, type Untracked } from '../config/secret-files.ts';
import { runFolder, workspaceFolder } from '../config/state-folder.ts';
import type { Entry } from '../core/events.ts';
import { settingsIn } from '../execution/settings.ts';
import { inTrees, type Trees } from '../git/trees.ts';
import { save } from '../tools/save.ts';

const namesFile = (host: Host, id: string): string => join(runFolder(host, id), 'secret-files.json');

/** The files that stay out of a workspace's snapshots. */
export const secretNamesOf = (host: Host, id: string): string[] =>
  existsSync(namesFile(host, id)) ? JSON.parse(readFileSync(namesFile(host, id), 'utf8')) : [];

/** Keeps files out of them that the user may have saved during a call. */
export function addSecretNames(host: Host, id: string, paths: readonly string[]): void {
  const names = [...secretNamesOf(host, id), ...paths.map((path) => relative(workspaceFolder(host, id), path))];
  save(namesFile(host, id), Buffer.from(JSON.stringify([...new Set(names)])));
}

/** Picks the paths that are neither in a checkpoint nor made by `verify.setup`. */
export const broughtByHand =
  (entries: readonly Entry[], trees: Trees, base: string): Untracked =>
  async (root, paths) => {
    const setupWords =
      settingsIn(entries)
        .verify.setup?.join(' ')
        .split(/[^\w.-]+/) ?? [];
    const others = paths.filter((path) => !setupWords.includes(basename(path)) && !path.includes('\n'));
    if (others.length === 0) return [];
    // Earlier checkpoints count too, since a denial puts back what the agent has removed.
    const checkpoints = entries.flatMap((entry) => (entry.type === 'checkpoint' ? entry.tree : []));
    const versions = [...new Set([base, ...checkpoints])];
    const input = others.flatMap((path) => versions.map((tree) => `${tree}:${relative(root, path)}\n`)).join('');
    const types = String(await inTrees(trees, ['cat-file', '--batch-check=%(objecttype)'], { input })).split('\n');
    return others.filter((_, at) => !types.slice(at * versions.length, (at + 1) * versions.length).includes('blob'));
  };

/** Records the secret files before a snapshot. One that appears during a call is judged when that call ends. */
export async function noteSecretFiles(
  host: Host,
  id: string,
  entries: readonly Entry[],
  trees: Trees,
  base: string,
): Promise<void> {
  if (entries.findLast(({ type }) => type === 'changing' || type === 'changed')?.type === 'changing') return;
  const root = workspaceFolder(host, id);
  const files = await findSecretFiles(
    root,
    await looksSecret(root, settingsIn(entries).secretFiles),
    broughtByHand(entries, trees, base),
  );
  const names = JSON.stringify(files.map((path) => relative(root, path)));
  if (names !== JSON.stringify(secretNamesOf(host, id))) save(namesFile(host, id), Buffer.from(names));
}

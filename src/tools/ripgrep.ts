import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isGitConfig } from '../config/secret-files.ts';
import { ToolError } from '../core/errors.ts';
import { type Place, privatePlaces } from './reach.ts';
import { inWords } from './secret-files.ts';
import type { Output, ToolContext } from './tool.ts';

const TIMEOUT_MS = 60_000;
const COMPLAINT_LENGTH = 4096;

// Ignore files above the workspace are no part of it: a `*` in the home's would hide every task's files.
const FLAGS = '--no-config --hidden --no-require-git --no-ignore-parent --no-ignore-global --no-messages --sort=path';

export interface Search {
  flags: string[];
  place: Place;
  /** The most results to give. */
  limit: number;
  /** What to show for one line from ripgrep, if anything. */
  show(line: string): string | undefined;
  /** Whether the search is about a file, by its name. */
  covers(name: string): boolean;
}

/** Searches all but the secret files. It names those whether they match or not, since a match would tell of their content. */
export async function search(query: Search, context: ToolContext, signal: AbortSignal): Promise<Output> {
  const { place, covers } = query;
  const secret = ((await context.secretFiles?.list()) ?? []).filter((path) => path.startsWith(`${place.path}/`));
  const flags = [...query.flags, ...secret.map((path) => `--glob=!${anchored(path, context.root)}`)];
  const output = await ripgrep({ ...query, flags }, context, signal);
  const leftOut = secret.filter((path) => !isGitConfig(path) && covers(relative(context.root, path)));
  if (leftOut.length === 0) return output;
  return { ...output, note: `${output.note ?? ''} Left out as secret: ${inWords(leftOut, context.root)}.`.trim() };
}

/** Whether any file in a folder holds one of these texts. They go in as input, so that no process list shows them. */
export async function holdsAny(texts: readonly string[], folder: string): Promise<boolean> {
  if (texts.length === 0) return false;
  const [{ spawnSync }, { rgPath }] = await Promise.all([import('node:child_process'), import('@vscode/ripgrep')]);
  const args = [...FLAGS.split(' '), '--quiet', '--fixed-strings', '--file=-', '.'];
  return spawnSync(rgPath, args, { cwd: folder, env: {}, input: texts.join('\n'), timeout: TIMEOUT_MS }).status === 0;
}

/** Runs ripgrep in the workspace, and stops it once there are enough results. */
async function ripgrep(query: Search, context: ToolContext, signal: AbortSignal): Promise<Output> {
  const { flags, place, limit, show } = query;
  const [{ spawn }, { rgPath }] = await Promise.all([import('node:child_process'), import('@vscode/ripgrep')]);
  const paths = place.name === '.' ? [] : [place.name === '-' ? './-' : place.name];
  const child = spawn(rgPath, [...FLAGS.split(' '), ...exclusions(place, context), ...flags, '--', ...paths], {
    cwd: context.root,
    env: {},
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
    timeout: TIMEOUT_MS,
  });

  const results: string[] = [];
  let [partial, complaint] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = (partial + chunk).split('\n');
    partial = lines.pop() ?? '';
    results.push(...lines.flatMap((line) => show(line) ?? []));
    if (results.length > limit) child.kill();
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    if (complaint.length < COMPLAINT_LENGTH) complaint += chunk;
  });
  child.on('error', (error) => {
    complaint ||= error.message;
  });
  const code = await new Promise<number | null>((resolve) => child.on('close', resolve));

  const text = results.slice(0, limit).join('\n');
  if (results.length > limit) return { text, note: `Only the first ${limit} are shown. Narrow the search.` };
  if (signal.aborted) return { text, note: 'The search was interrupted.', failed: true };
  if (code === null) return { text, note: 'The search timed out. Narrow it.', failed: true };
  if (text) return { text };
  if (code !== 0 && code !== 1 && complaint) throw new ToolError(`${complaint.trim()}\nMend the pattern and retry.`);
  return { text: 'No matches.' };
}

/** A glob for exactly this path. */
const anchored = (path: string, root: string): string => join('/', relative(root, path)).replace(/[^\w/]/gu, '\\$&');

function exclusions({ name }: Place, context: ToolContext): string[] {
  const { folders, home } = privatePlaces(context);
  const dotfiles = home ? [join(anchored(home, context.root), '.*')] : [];
  const globs = ['.git', ...folders.map((folder) => anchored(folder, context.root)), ...dotfiles];
  const ignoreFiles = foldersAbove(name).map((folder) => join(context.root, folder, '.gitignore'));
  return [
    ...globs.map((glob) => `--glob=!${glob}`),
    ...ignoreFiles.filter(existsSync).map((file) => `--ignore-file=${file}`),
  ];
}

const foldersAbove = (name: string): string[] => (name === '.' ? [] : [...foldersAbove(dirname(name)), dirname(name)]);

/** A test of paths against a glob. Ripgrep's own `--glob` would bring ignored files back. */
export async function globTest(glob: string, root: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const pattern = glob.startsWith(`${root}/`) ? glob.slice(root.length + 1) : glob;
  if (/^(\/|\.\.\/)/.test(pattern)) throw new ToolError(`${glob} leads outside the workspace. Use a relative glob.`);
  return picomatch(pattern, { dot: true, basename: !pattern.includes('/') });
}

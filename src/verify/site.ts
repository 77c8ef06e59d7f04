import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../core/errors.ts';
import type { Command, Exit } from '../core/sandbox.ts';
import type { Verifier } from './verifier.ts';

const DEFAULT_TIMEOUT_SECONDS = 3600;
/** Characters kept from each end of a command's output. */
const KEPT = 4000;
/** Removing this many files takes about as long as starting a process. */
const FEW_ENTRIES = 200;

/** The checks of a tree cannot run at all. The message gives the cause and what mends it. */
export class SetupError extends UserError {}

/** A folder in which commands run, and may write. */
export interface Site {
  verifier: Verifier;
  folder: string;
}

export interface ShellOptions extends Partial<Pick<Command, 'env' | 'mounts' | 'network' | 'ports' | 'limits'>> {
  /** Goes first in the PATH. */
  bin?: string;
  /** Default: `verify.timeout`. */
  timeoutMs?: number | undefined;
  /** Relative to the site. */
  cwd?: string;
  /** Sees all of the output, of which the result keeps only the ends. */
  onText?(text: string): void;
}

export interface Ending {
  exit: Exclude<Exit, { kind: 'cancelled' }>;
  ok: boolean;
  output: string;
}

export const timeoutOf = ({ settings }: Verifier): number => settings.timeout ?? DEFAULT_TIMEOUT_SECONDS;

/** Shell text for a fetch that runs the project's Java code. Java ignores these variables, and they may hold a password. */
export const UNSET_PROXIES = 'unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY';

export const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Runs shell text in the sandbox. An abort throws. */
export async function shell({ verifier, folder }: Site, script: string, options: ShellOptions = {}): Promise<Ending> {
  const { cwd = '.', env, mounts = [], bin, network, ports, limits, onText } = options;
  const decoder = new StringDecoder();
  let [head, tail, length] = ['', '', 0];
  const exit = await verifier.sandbox.exec({
    argv: ['/bin/sh', '-c', bin ? `PATH=${quote(bin)}:$PATH; ${script}` : script],
    cwd: join(folder, cwd),
    mounts: [{ path: folder, writable: true }, ...mounts],
    env: { CI: 'true', ...env },
    network,
    ports,
    limits,
    timeoutMs: options.timeoutMs ?? timeoutOf(verifier) * 1000,
    signal: verifier.signal,
    onOutput(chunk) {
      const text = decoder.write(chunk);
      const room = KEPT - head.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-KEPT);
      length += text.length;
      onText?.(text);
    },
  });
  const gap = length > 2 * KEPT ? `\n[... ${length - 2 * KEPT} characters left out ...]\n` : '';
  const output = portable(head + gap + tail, folder).trim();
  if (verifier.signal.aborted && output) await verifier.onStopped?.(output);
  verifier.signal.throwIfAborted();
  if (exit.kind === 'cancelled') throw new Error('The command was cancelled.');
  return { exit, ok: exit.kind === 'exited' && exit.code === 0, output };
}

/** Text from a command, without colours or the place where it happened to run. */
export function portable(text: string, folder: string): string {
  const plain = stripVTControlCharacters(text).replaceAll(`${pathToFileURL(folder)}/`, '');
  return plain.replaceAll(`${folder}/`, '').replaceAll(folder, '.').toWellFormed();
}

/** Lends an empty folder in the scratch folder. What a killed process left under that name goes first. */
export async function withFolder<T>(verifier: Verifier, name: string, use: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(verifier.scratch, { recursive: true });
  const folder = join(realpathSync(verifier.scratch), name);
  await remove(folder);
  mkdirSync(folder);
  try {
    return await use(folder);
  } finally {
    await remove(folder);
  }
}

/** Removes a folder, unless it turns out to hold many entries or one that resists. Says whether it is gone. */
function removeIfSmall(folder: string): boolean {
  let room = FEW_ENTRIES;
  function removeEntry(path: string): boolean {
    if (room-- === 0) return false;
    const isFolder = lstatSync(path).isDirectory();
    if (isFolder && !readdirSync(path).every((name) => removeEntry(`${path}/${name}`))) return false;
    (isFolder ? rmdirSync : unlinkSync)(path);
    return true;
  }
  try {
    return removeEntry(folder);
  } catch {
    return false;
  }
}

/** `rm` is quicker than Node for a large folder. Commands may leave folders that their owner cannot write. */
export async function remove(folder: string): Promise<void> {
  if (!existsSync(folder) || removeIfSmall(folder)) return;
  const script = 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }';
  const [status] = await once(spawn('/bin/sh', ['-c', script, folder], { stdio: 'ignore' }), 'close');
  // No status means a signal, such as Ctrl+C. The next use of the folder removes what is left.
  if (status) throw new UserError(`Cannot remove ${folder}. Remove it yourself, and try again.`);
}

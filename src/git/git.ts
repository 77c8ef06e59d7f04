import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { codeOf, UsageError, UserError } from '../core/errors.ts';

export class GitError extends UserError {}

export interface GitOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
}

const SETTINGS = [
  ...['core.fsmonitor=false', 'core.hooksPath=/dev/null', 'core.quotePath=false', 'checkout.workers=0'],
  // Git would look at the files in up to 20 threads, which on a small machine only get in each other's way.
  `core.preloadIndex=${availableParallelism() > 2}`,
];

/** Runs git with none of the user's or the system's settings, so that nothing can choose a hook or a filter. */
export function git(args: readonly string[], { cwd, env, input }: GitOptions): Promise<Buffer> {
  const isolated = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' };
  // Detached, so that Ctrl+C reaches only Belay, which decides where to stop.
  // Not imported, since every start loads this file and many start no process.
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...isolated, ...env },
    detached: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  // Git may exit before it has read its input, and its status then says why.
  child.stdin.on('error', () => {}).end(input);

  return new Promise((resolve, reject) => {
    child.on('error', (error) => {
      reject(codeOf(error) === 'ENOENT' ? failureToStart(cwd) : error);
    });
    child.on('close', (status) => {
      if (status === 0) resolve(Buffer.concat(stdout));
      else reject(new GitError(`git ${args[0]} failed in ${cwd}: ${Buffer.concat(stderr).toString().trim()}`));
    });
  });
}

/** The system gives the same error for a program that is not there and for a folder that is not. */
const failureToStart = (cwd: string): UserError =>
  existsSync(cwd)
    ? new UserError(`Cannot run git in ${cwd}. Is git installed?`)
    : new UsageError(
        `The folder ${cwd} is gone. If it was moved, give its new place on its project's page in \`belay web\`.`,
      );

/** Git in the user's own repository, with their settings, which say what they ignore and whose repositories they trust. */
export function usersGit(
  args: readonly string[],
  cwd: string,
  input?: string,
  more?: NodeJS.ProcessEnv,
): Promise<Buffer> {
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM } = process.env;
  return git(args, {
    cwd,
    input,
    env: { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM, GIT_NO_REPLACE_OBJECTS: '1', ...more },
  });
}

/** The items of git's `-z` output, as `textOfName` gives them. As `latin1` they have one character for each byte. */
export function items(output: Buffer, encoding: 'utf8' | 'latin1' = 'utf8'): string[] {
  const split = (text: string): string[] => text.split('\0').slice(0, -1);
  const text = output.toString(encoding);
  return text.includes('\uFFFD') ? split(output.toString('latin1')).map(textOfName) : split(text);
}

/** A name that is not UTF-8 gets U+FFFD and two hex digits for each byte beyond ASCII, so that no two names merge. */
function textOfName(bytes: string): string {
  const text = Buffer.from(bytes, 'latin1').toString();
  if (!text.includes('\uFFFD')) return text;
  return bytes.replace(/[\x80-\xff]/g, (byte) => `\uFFFD${byte.charCodeAt(0).toString(16)}`);
}

/** The bytes that `items` read these names from. */
export function bytesOfNames(text: string): Buffer {
  const parts = text.split(/\uFFFD([0-9a-f]{2})/);
  return Buffer.concat(parts.map((part, n) => Buffer.from(part, n % 2 === 0 ? 'utf8' : 'hex')));
}

/** The lines that git printed, without empty ones. */
export const lines = (output: Buffer): string[] => output.toString().split('\n').filter(Boolean);

/** The one line that git printed, such as an id. */
export const line = (output: Buffer): string => output.toString().trim();

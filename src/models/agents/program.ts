// Where a CLI is installed, and what of that a sandbox must show.
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { isWithin, realPathOf } from '../../sandbox/paths.ts';
import type { Env } from '../backend-kind.ts';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of a program that is given by that, or by its name on the PATH. */
export function findProgram(name: string, env: Env): string | undefined {
  const folders = (env.PATH ?? '').split(':').filter(isAbsolute);
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(isProgram);
}

export function requireProgram(name: string, env: Env): string {
  const path = findProgram(name, env);
  if (path) return path;
  const problem = isAbsolute(name) ? 'is no executable file' : 'is not on the PATH';
  throw new UsageError(`${name} ${problem}. Install it, or choose another backend with --model.`);
}

/** The packages or the folder that a program came with, unless that would show the user's own files or login. */
export function installationOf(program: string): string {
  const real = realpathSync(program);
  const folder = /^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? dirname(real);
  const home = realPathOf(homedir());
  return isWithin(folder, home) || dirname(folder) === home || dirname(folder) === '/' ? real : folder;
}

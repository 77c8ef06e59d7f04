import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { codeOf, messageOf, UsageError } from '../core/errors.ts';
import { scrubbed } from '../sandbox/environment.ts';

/** These variables describe only the shell that Nix started, so they are not kept. */
const FLEETING = /^(_|PWD|OLDPWD|SHLVL|HOME|TE?MP(DIR)?|NIX_BUILD_TOP)$/;

/**
 * What the development shell of the user's own flake sets, each as NAME=VALUE. Nix runs unconfined, as the user named
 * the flake, but gets no keys, since the result is stored with each task.
 */
export async function devShellOf(flake: string, host: NodeJS.ProcessEnv): Promise<string[]> {
  const env = scrubbed(host, 'unrestricted');
  // On a line of its own, after whatever the shell's hook prints.
  const print = [process.execPath, '-p', '"\\n" + JSON.stringify(process.env)'];
  const args = [
    '--extra-experimental-features',
    'nix-command flakes',
    'develop',
    resolve(flake),
    '--command',
    ...print,
  ];
  const { stdout } = await promisify(execFile)('nix', args, { env, maxBuffer: 2 ** 26 }).catch((error) => {
    if (codeOf(error) === 'ENOENT') throw new UsageError('--nix-flake needs Nix. Install it, and put `nix` on PATH.');
    throw new UsageError(`Nix cannot enter the shell of ${flake}:\n${error.stderr || messageOf(error)}`.trim());
  });
  const inside: Record<string, string> = JSON.parse(stdout.trim().split('\n').at(-1) ?? '');
  return Object.entries(inside)
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !FLEETING.test(name) && value !== env[name])
    .map(([name, value]) => `${name}=${value}`);
}

// What both of the action's uses need: its inputs, a config and a state folder of the job's own, and the sandbox's image.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const { env } = process;
export const launcher = fileURLToPath(new URL('../../bin/belay.js', import.meta.url));
export const home = mkdtempSync(join(env.RUNNER_TEMP, 'belay-'));
const configFile = join(home, 'config.json');
export const places = ['--config', configFile, '--state-dir', join(home, 'state')];

export const input = (name) => env[`INPUT_${name}`]?.trim() || undefined;
export const words = (name) => input(name)?.match(/[^\s,]+/g);
export const lines = (name) => input(name)?.split(/\s*\n\s*/);
export const flag = (name, value) => (value ? [name, value] : []);
const succeeds = (program, ...args) => spawnSync(program, args, { cwd: home, stdio: 'inherit' }).status === 0;

/** Writes the config with these settings in it, and pulls or builds the image that it names. */
export function configure(settings) {
  const sandbox = input('SANDBOX');
  const isContainer = sandbox === 'docker' || sandbox === 'podman';
  const published = env.BELAY_REPOSITORY && `ghcr.io/${env.BELAY_REPOSITORY.toLowerCase()}-sandbox:latest`;
  const wanted = isContainer ? (input('IMAGE') ?? published) : undefined;
  // An image that the workflow named may be one that an earlier step built.
  const image = wanted && (succeeds(sandbox, 'pull', wanted) || input('IMAGE')) ? wanted : undefined;
  writeFileSync(configFile, JSON.stringify({ sandbox, image, ...settings }));
  if (isContainer && !image && !succeeds(process.execPath, launcher, 'build-image', ...places)) process.exit(1);
}

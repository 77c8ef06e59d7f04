// The install that install.sh made: ROOT/versions/COMMIT, ROOT/bin/belay, and notes of its source and the profiles it changed.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { version } from '../../../../package.json';
import { surroundings } from '../../../config/host.ts';
import { findPlaces } from '../../../config/places.ts';
import { UsageError } from '../../../core/errors.ts';
import { git, line } from '../../../git/git.ts';
import { findToken } from '../../../services/github/token.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout } from '../../../stdio/screen.ts';
import { remove } from '../../../verify/site.ts';
import { doctor } from './doctor.ts';

const ADDED_LINE = /^.* # added by Belay\r?(\n|$)/gm;

const packageFolder = dirname(createRequire(import.meta.url).resolve('belay-harness/package.json'));

type SelfFlags = Flags & { purge?: boolean };

const ACTIONS: Record<string, (flags: SelfFlags) => Promise<number>> = {
  update,
  uninstall,
  doctor: examine,
  version: identify,
};

export async function self(flags: SelfFlags, name: string): Promise<number> {
  const action = Object.hasOwn(ACTIONS, name) && ACTIONS[name];
  if (!action) throw new UsageError(`\`belay self\` takes ${Object.keys(ACTIONS).join(', ')}, not "${name}".`);
  if (flags.purge && action !== uninstall) throw new UsageError('Only `belay self uninstall` takes --purge.');
  return action(flags);
}

const isByScript = (): boolean =>
  basename(dirname(packageFolder)) === 'versions' && existsSync(join(packageFolder, '../../source'));

function installRoot(instead: string): string {
  if (isByScript()) return dirname(dirname(packageFolder));
  throw new UsageError(`The Belay in ${packageFolder} was not installed by install.sh. ${instead}`);
}

async function update(): Promise<number> {
  const env = { ...process.env, BELAY_INSTALL_DIR: installRoot('Update it as you got it, with npm or git.') };
  return spawnSync('sh', [join(packageFolder, 'install.sh')], { env, stdio: 'inherit' }).status === 0
    ? EXIT.done
    : EXIT.failed;
}

async function uninstall(flags: SelfFlags): Promise<number> {
  const root = installRoot('If npm installed it, run `npm uninstall -g belay-harness`.');
  const profiles = existsSync(join(root, 'profiles')) ? readFileSync(join(root, 'profiles'), 'utf8').split('\n') : [];
  for (const profile of profiles.filter(existsSync)) {
    // In place and byte for byte, since a profile may be a link, and in any encoding.
    writeFileSync(profile, readFileSync(profile, 'latin1').replace(ADDED_LINE, ''), 'latin1');
  }
  // The root may be a folder that holds other things too.
  for (const name of ['bin/belay', 'versions', 'profiles', 'source']) await remove(join(root, name));
  for (const folder of [join(root, 'bin'), root]) if (readdirSync(folder).length === 0) rmdirSync(folder);
  stdout.print(`Removed Belay from ${root}.`);

  const { state, configFolder } = findPlaces(flags, process.env);
  for (const folder of [state, configFolder].filter(existsSync)) {
    if (!flags.purge) stdout.print(`Kept ${folder}.`);
    else if (basename(folder) !== 'belay')
      note(`Kept ${folder}, which may hold files that are not Belay's. Delete it yourself.`);
    else await remove(folder).then(() => stdout.print(`Deleted ${folder}.`));
  }
  return EXIT.done;
}

async function thisInstall(): Promise<{ version: string; commit: string | undefined; folder: string }> {
  if (isByScript()) return { version, commit: basename(packageFolder), folder: packageFolder };
  const isClone = existsSync(join(packageFolder, '.git'));
  const head = isClone ? await git(['rev-parse', 'HEAD'], { cwd: packageFolder }).catch(() => undefined) : undefined;
  return { version, commit: head && line(head), folder: packageFolder };
}

async function described(): Promise<string> {
  const { commit, folder } = await thisInstall();
  return `${version}${commit ? ` (${commit.slice(0, 12)})` : ''} in ${folder}`;
}

async function identify({ json }: SelfFlags): Promise<number> {
  if (json) stdout.json(await thisInstall());
  else stdout.print(`belay ${await described()}`);
  return EXIT.done;
}

/** Says which secrets are there, and never what they are. */
function examine(flags: SelfFlags): Promise<number> {
  const around = surroundings(flags);
  return doctor(flags, {
    install: described,
    github: async () => ((await findToken(around)) ? 'a token is set' : 'no token; pull requests need GITHUB_TOKEN'),
    ntfy: async () => (around.env.NTFY_URL?.trim() ? 'NTFY_URL is set' : 'no NTFY_URL, so no notifications'),
  });
}

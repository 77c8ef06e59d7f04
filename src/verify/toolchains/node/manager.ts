// Gets the release of pnpm, Yarn or Bun that a project asks for. It is then kept with the project's dependencies.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote, SetupError, type Site, shell } from '../../site.ts';
import type { Needs } from '../toolchain.ts';
import type { Installer } from './installers.ts';
import wrapper from './manager.sh?raw';

/** Where it lies in a checkout, from the root of the workspace. */
export const MANAGER = 'node_modules/.belay';

export interface Manager {
  /** Its folder during the fetch. `bin` in there starts it. */
  folder: string;
  /** Set where it is the project's own copy, which must not see the user's credentials. */
  isCommitted: boolean;
}

/** The one on PATH if it will do, else the release from the user's registry, else the one in the tree, else any on PATH. */
export async function provideManager(site: Site, installer: Installer, registry: Needs): Promise<Manager> {
  const { program, release, committed } = installer;
  // A new folder, so that no file of the project, such as an .npmrc, has a say in where the release comes from.
  const folder = mkdtempSync(join(site.folder, '.manager-'));
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin', program), wrapper, { mode: 0o755 });
  writeFileSync(join(folder, 'package.json'), '{}');
  const own = { ...site, folder };
  const manager = { folder, isCommitted: false };
  const askVersion = `${program} --version 2>/dev/null`;
  const options = { bin: join(folder, 'bin'), env: { COREPACK_ENABLE_NETWORK: '0' } };

  const installed = await shell(own, askVersion, options);
  if (!release || (installed.ok && suits(installed.output, release.version))) return manager;

  const wanted = quote(`${release.name}@${release.version}`);
  const flags = '--prefix . --ignore-scripts --no-audit --no-fund --no-package-lock --fetch-retries=0';
  const fetched = await shell(own, `npm install ${flags} ${wanted}`, { ...registry, network: 'unrestricted' });
  // Some releases unpack their program in an install script, and until then have an empty file in its place.
  const start = `${askVersion} | grep . || { npm rebuild --prefix . && ${askVersion} | grep .; }`;
  if (fetched.ok && (await shell(own, start, options)).ok) return manager;

  await shell(own, 'rm -rf node_modules');
  if (committed) {
    await shell(site, `cp ${quote(`./${committed}`)} ${quote(join(folder, 'committed.cjs'))}`);
    return { folder, isCommitted: true };
  }
  // Yarn 1 cannot read the lock file of a later one.
  if (installed.ok && !(installer.hasOwnShell && installed.output.startsWith('1.'))) return manager;
  const cause = fetched.ok ? 'It does not start with this Node.' : `It could not be fetched:\n${fetched.output}`;
  throw new SetupError(
    `This project installs with ${program} ${release.version}. ${cause}\nInstall it, and put it on PATH.`,
  );
}

/** Whether a version has the wanted one's major number, and is no older. */
export function suits(version: string, wanted: string): boolean {
  const isSameMajor = Number.parseInt(version, 10) === Number.parseInt(wanted, 10);
  return isSameMajor && version.localeCompare(wanted.replace(/-.*/, ''), 'en', { numeric: true }) >= 0;
}

import { posix } from 'node:path';
import { type Source, textOf } from '../../source.ts';
import { type Package, stringsOf } from './packages.ts';

export interface Installer {
  program: string;
  lockFiles: string[];
  /** Follows the lock file, and resolves what that lacks: an agent without a network cannot update it. */
  fetch: string;
  /** Runs the dependencies' install scripts. */
  build: string;
  /** The npm package that holds the program, at the version that the project pins or that wrote its lock file. */
  release?: { name: string; version: string };
  /** The path of the project's own copy of the program. */
  committed?: string;
  /** Set for Yarn 2 and later, which runs scripts in a shell of its own, and without `pre` and `post` scripts. */
  hasOwnShell?: boolean;
}

const NPM_INSTALL = 'npm install --ignore-scripts --include=dev --no-audit --no-fund';
const PNPM_STORE = '--store-dir .pnpm-store --config.package-import-method=copy';

const NPM: Installer = {
  program: 'npm',
  lockFiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  // A project whose peer dependencies conflict can only have been installed with this option.
  fetch: `said=$(${NPM_INSTALL} 2>&1) || case $said in
    *ERESOLVE*) ${NPM_INSTALL} --legacy-peer-deps ;;
    *) status=$?; printf '%s\\n' "$said"; exit $status ;;
  esac`,
  build: 'npm rebuild',
};
const PNPM: Installer = {
  program: 'pnpm',
  lockFiles: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  fetch: `pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile ${PNPM_STORE}`,
  build: `pnpm rebuild --recursive --pending ${PNPM_STORE}`,
};
const YARN: Installer = {
  program: 'yarn',
  lockFiles: ['yarn.lock'],
  fetch:
    'yarn install --ignore-scripts --ignore-engines --non-interactive --production=false --cache-folder .yarn-cache',
  build: NPM.build,
};
const MODERN_YARN: Installer = {
  ...YARN,
  fetch: `export YARN_GLOBAL_FOLDER="$PWD/.yarn-cache" YARN_ENABLE_IMMUTABLE_INSTALLS=false
    case $(yarn --version) in
      2.*) yarn install --skip-builds ;;
      *) yarn install --mode=skip-build ;;
    esac`,
  hasOwnShell: true,
};
const BUN: Installer = {
  program: 'bun',
  lockFiles: ['bun.lock', 'bun.lockb'],
  fetch: 'bun install --ignore-scripts --backend=copyfile --cache-dir .bun-cache',
  build: NPM.build,
};
const INSTALLERS = [PNPM, YARN, NPM, BUN];

/** The major release that writes each version of a lock file. */
const PNPM_FOR_LOCK: Record<string, string> = { 5: '7', 6: '8' };
const YARN_FOR_LOCK: Record<string, string> = { 4: '2', 5: '3', 6: '3' };

export async function installerOf(source: Source, { folder, manifest }: Package): Promise<Installer> {
  const read = async (name: string): Promise<string> =>
    textOf([...(await source.read([posix.join(folder, name)])).values()][0]);
  const engine = stringsOf(Object(manifest.devEngines).packageManager);
  const pin = String(manifest.packageManager ?? `${engine.get('name')}@${engine.get('version')}`);
  const [, name, pinned] = /^(\w+)@(?:[\^~>=]*(\d+(?:\.\d+)*(?:-[\w.]+)?))?/.exec(pin) ?? [];
  const installer =
    INSTALLERS.find(({ program }) => program === name) ??
    INSTALLERS.find(({ lockFiles }) => lockFiles.some((path) => source.files.has(posix.join(folder, path)))) ??
    NPM;
  if (installer === NPM) return NPM;
  if (installer === BUN) return { ...BUN, release: { name: 'bun', version: pinned ?? '1' } };
  if (installer === PNPM) {
    const format = /^lockfileVersion: ['"]?(\d+)/m.exec(await read('pnpm-lock.yaml'))?.[1] ?? '';
    return { ...PNPM, release: { name: 'pnpm', version: pinned ?? PNPM_FOR_LOCK[format] ?? '10' } };
  }

  const path = /^yarnPath:\s*["']?([^"'\r\n#]*[^"'\s#])/m.exec(await read('.yarnrc.yml'))?.[1];
  const format = /^__metadata:\s+version: (\d+)/m.exec(await read('yarn.lock'))?.[1];
  const byLock = format || path ? (YARN_FOR_LOCK[format ?? ''] ?? '4') : '1';
  const version = /yarn-(\d+\.\d+\.\d+.*)\.c?js$/.exec(path ?? '')?.[1] ?? pinned ?? byLock;
  if (/^[01]\b/.test(version)) return { ...YARN, release: { name: 'yarn', version } };
  const committed = path && posix.join(folder, path);
  return {
    ...MODERN_YARN,
    release: { name: '@yarnpkg/cli-dist', version },
    ...(committed && source.files.has(committed) && { committed }),
  };
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import { quote, SetupError, type Site, shell, timeoutOf } from '../../site.ts';
import { withWholeTree } from '../../whole-tree.ts';
import type { FetchSite, Needs } from '../toolchain.ts';
import { parseCabal } from './cabal-file.ts';
import nix from './nix.sh?raw';

export const CABAL_DIR = '.belay-deps/cabal';
export const NIX_DIR = '.belay-deps/nix';

export interface Project {
  root: string;
  /** The folder of the flake that it lies in. */
  flake: string | undefined;
  /** Whether a failure to fetch for it keeps all checks from running. */
  isNeeded: boolean;
  /** Of its packages, from the root. */
  folders: string[];
}

export const needsIn = (folder: string): Needs => ({
  env: { CABAL_DIR: join(folder, CABAL_DIR), BELAY_NIX: join(folder, NIX_DIR, 'nix.sh') },
  mounts: [],
});

/** Shell text for `nix`, with the checkout's own store. */
export const NIX = 'sh "$BELAY_NIX"';

export async function fetchAll(site: FetchSite, tree: string, projects: readonly Project[]): Promise<void> {
  for (const folder of [CABAL_DIR, `${NIX_DIR}/root`]) mkdirSync(join(site.folder, folder), { recursive: true });
  writeFileSync(join(site.folder, NIX_DIR, 'nix.sh'), nix);
  for (const flake of new Set(projects.flatMap(({ flake }) => flake ?? []))) await fetchFlake(site, tree, flake);
  await fetchPackages(
    site,
    projects.filter(({ flake }) => !flake),
  ).catch((error: unknown) => {
    if (!(error instanceof SetupError) || projects.some(({ isNeeded }) => isNeeded)) throw error;
  });
}

/** A flake may read any file, so it gets the whole tree, and no secrets. Its checks run to fetch what they need. */
function fetchFlake({ verifier, folder: fetch, declared }: FetchSite, tree: string, flake: string): Promise<void> {
  return withWholeTree(verifier, declared ?? tree, async (site, git) => {
    const mounts = [
      git,
      { path: join(fetch, NIX_DIR), writable: false },
      { path: join(fetch, NIX_DIR, 'root'), writable: true },
    ];
    // The checks would build the package as an agent's .cabal file says, and that can name any program.
    const check = declared ? '' : `${NIX} flake check --keep-going;`;
    const script = `${NIX} flake archive && { ${NIX} develop --command true; ${check} true; }`;
    await online(site, 'nix', script, flake, { ...needsIn(fetch), mounts });
  });
}

/** Downloads only, and only if the installed packages do not suffice. */
async function fetchPackages(site: Site, projects: readonly Project[]): Promise<void> {
  const config = join(site.folder, CABAL_DIR, 'config');
  const { env } = needsIn(site.folder);
  writeFileSync(config, '');
  const lacking: Project[] = [];
  for (const project of projects) {
    const { ok } = await shell(site, 'cabal build all --enable-tests --dry-run', { cwd: project.root, env });
    if (!ok) lacking.push(project);
  }
  if (lacking.length === 0) return;

  await shell(site, 'cabal user-config init --force', { env });
  const repositories = repositoriesIn(usersConfig(site.verifier.env)) || repositoriesIn(readText(config));
  writeFileSync(config, repositories);
  await online(site, 'cabal', 'cabal update', '.', needsIn(site.folder));
  for (const { root, folders } of lacking) {
    // --only-download came with cabal 3.6. The older command does not read cabal.project.
    const script = `if cabal build --help | grep -q only-download; then cabal build all --enable-tests --only-download
      else cabal fetch --enable-tests ${folders.map((folder) => quote(`./${folder}/`)).join(' ')}; fi`;
    await online(site, 'cabal', script, root, needsIn(site.folder));
  }
  writeFileSync(config, repositories.replace(/\/\/[^\s/]*@/g, '//'));
}

async function online(site: Site, program: string, script: string, cwd: string, needs: Needs): Promise<void> {
  const { ok, exit, output } = await shell(site, script, { ...needs, cwd, network: 'unrestricted' });
  if (exit.kind === 'timed-out') {
    throw new SetupError(
      `${program} took over ${timeoutOf(site.verifier)} s to fetch. Raise \`verify.timeout\` in the config.`,
    );
  }
  if (exit.code === 127) throw new SetupError(`This project builds with ${program}. Install it, and put it on PATH.`);
  const fix =
    program === 'nix' ? 'Mend flake.nix or flake.lock.' : "Mend build-depends, or the repositories in cabal's config.";
  if (!ok) throw new SetupError(`${program} could not fetch the dependencies:\n${output}\n${fix}`);
}

function usersConfig({
  CABAL_CONFIG,
  CABAL_DIR: own,
  XDG_CONFIG_HOME,
  HOME = '/',
}: NodeJS.ProcessEnv): string | undefined {
  const folders = own ? [own] : [join(HOME, '.cabal'), join(XDG_CONFIG_HOME ?? join(HOME, '.config'), 'cabal')];
  const paths = CABAL_CONFIG ? [CABAL_CONFIG] : folders.map((folder) => join(folder, 'config'));
  return paths.map(readText).find(Boolean);
}

/** The rest of a config holds absolute paths, and the password for uploads. */
const repositoriesIn = (config = ''): string =>
  parseCabal(config)
    .flatMap(({ name, lines }) => (name === 'repository' ? lines : []))
    .join('\n');

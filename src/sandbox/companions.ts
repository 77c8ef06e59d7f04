// What the programs on PATH need besides their own folder, where they were installed by hand or by a manager.
import { type Dirent, existsSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** What programs in a `bin` folder look for beside it. `etc` is left out, since npm keeps tokens there. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg'];

/** What else an installation needs, by a path that tells its kind. Maven's `conf` may hold passwords. */
const BESIDE_BIN_OF: Record<string, string[]> = {
  'pkg/tool': ['pkg', 'src', 'api', 'VERSION', 'go.env'],
  'bin/java': ['conf', 'release', 'jmods', 'jre'],
  'bin/mvn': ['boot', 'conf/logging'],
  'conda-meta': [
    'conda-meta',
    'ssl',
    'go',
    'opt',
    'compiler_compat',
    'x86_64-conda-linux-gnu',
    'aarch64-conda-linux-gnu',
  ],
  Cellar: ['Cellar', 'opt', 'etc/ca-certificates', 'etc/openssl@3', 'etc/ld.so.cache'],
};

/** Programs that need their whole installation. Any other that a link leads to may lie in a private project. */
const TOOLCHAIN =
  /^(node|python[\d.]*|pypy[\d.]*|go|javac?|mvn|gradle|ruby|perl|php|cargo|rustc|ghc|cmake|poetry|pdm|hatch)$/;

/** Their links stay within the system, and there are too many to follow at each start. */
const SYSTEM_FOLDERS = ['/usr/bin', '/usr/sbin', '/bin', '/sbin'];

/** What a PATH entry needs besides itself: the rest of its installation, and what its links lead to. */
export function companionsOf(entry: string, homes: readonly string[]): string[] {
  const links = SYSTEM_FOLDERS.includes(entry) ? [] : entriesOf(entry).filter((each) => each.isSymbolicLink());
  return [...besideBin(entry, homes), ...links.flatMap(({ name }) => behindLink(join(entry, name), homes))];
}

/** The neighbours of ~/bin and ~/.local/bin are the user's own data. */
function besideBin(folder: string, homes: readonly string[]): string[] {
  const prefix = dirname(folder);
  if (basename(folder) !== 'bin' || homes.includes(prefix) || basename(prefix) === '.local') return [];
  const more = Object.entries(BESIDE_BIN_OF).flatMap(([sign, names]) => (existsSync(join(prefix, sign)) ? names : []));
  return [...BESIDE_BIN, ...more].map((name) => join(prefix, name));
}

/** Each step of a link to a program, and the installations that those steps lie in. */
function behindLink(link: string, homes: readonly string[]): string[] {
  if (!isProgram(link)) return [];
  const steps = [link];
  // A loop also visits what is added to its array meanwhile.
  for (const step of steps) {
    const folder = realpathSync(dirname(step));
    if (realpathSync(step) !== join(folder, basename(step))) steps.push(resolve(folder, readlinkSync(step)));
  }
  return steps.slice(1).flatMap((step) => {
    const folder = realpathSync(dirname(step));
    const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
    const isInstallation = TOOLCHAIN.test(basename(step)) || existsSync(join(folder, '../pyvenv.cfg'));
    const beside = isInstallation ? besideBin(folder, homes) : [];
    return [step, ...(packages ? [packages] : []), ...(beside.length > 0 ? [dirname(step), ...beside] : [])];
  });
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false; // It leads nowhere, in a loop, or to where the user may not look.
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // PATH may name a file, or a folder that is closed to the user.
  }
}

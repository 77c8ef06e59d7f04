// The scripts of package.json: how they call each other, how they run, and which are protected.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { quote, SetupError } from '../../site.ts';
import type { Script } from '../toolchain.ts';
import { MANAGER } from './manager.ts';
import { type Manifest, type Package, type Packages, parseManifest, stringsOf } from './packages.ts';

/** In the order in which they run. Lint is last because it may rewrite files. */
export const CHECKS = ['build', 'test', 'typecheck', 'type-check', 'lint'];
/** The first of these that a package has runs its tests. */
const TEST_SCRIPTS = [
  ...'test test:unit test:ci test:run test-unit tests unit test:all test:node test:js unit-test unittest'.split(' '),
  ...'test:jest test:vitest test:mocha jest vitest mocha spec test:coverage'.split(' '),
];
const PLACEHOLDER = /^\s*(echo\s+["']?(Error: )?no tests?( specified| yet)?["']?(\s*(&&|;)\s*exit \d)?)?\s*$/i;
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
/** These guard a developer's machine, or set up its git hooks. In a checkout they would fail, and stop the steps after them. */
const FOR_DEVELOPERS =
  /(?<=^|&&)\s*((npx|pnpx|pnpm dlx)( -y| --yes)? )?(only-allow|husky|simple-git-hooks|lefthook)\b[^&;|]*(?=$|&&)/g;
const SETTINGS = 'jest mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier xo standard wireit'.split(' ');

/** Checks have no network to wait for. Turborepo would keep Belay's reporter from the tests, and Nx would leave a server. */
const OFFLINE = 'npm_config_fetch_retries=0 TURBO_ENV_MODE=loose NX_DAEMON=false NX_NO_CLOUD=true';
const CALLS_SCRIPTS = /\b(npm|pnpm|yarn|bun|run|concurrently|turbo|lerna|nx)\b|--run\b/;
/** Yarn's shell has `run` as a command, and expands `**` and braces. */
const NEEDS_YARNS_SHELL = /\*\*|\{.*,.*\}|(^|[;&|]\s*)run\s|\$(PROJECT_CWD|@)/;

/** The package's script for a check, if it has one. */
export const scriptFor = ({ manifest }: Package, name: string): string | undefined =>
  (name === 'test' ? TEST_SCRIPTS : [name]).find(
    (each) => !PLACEHOLDER.test(stringsOf(manifest.scripts).get(each) ?? ''),
  );

export const withHooks = (name: string): string[] => [`pre${name}`, name, `post${name}`];

/** These scripts, their hooks, and all that they call in turn. `lint:*` and `/^lint:/` call every script that starts so. */
function reachable(scripts: ReadonlyMap<string, string>, names: readonly string[]): Set<string> {
  const found = new Set(names.flatMap(withHooks));
  for (const name of found) {
    for (const word of wordsCalledBy(scripts.get(name) ?? '')) {
      const [prefix = '', wildcard] = word.replace(/^\/\^([\w:-]+).*/, '$1*').split('*');
      const isCalled = (other: string): boolean => (wildcard === undefined ? other === word : other.startsWith(prefix));
      for (const called of [...scripts.keys()].filter(isCalled).flatMap(withHooks)) if (prefix) found.add(called);
    }
  }
  return found;
}

const wordsCalledBy = (text: string): string[] =>
  CALLS_SCRIPTS.test(text) ? text.split(/[\s"';&|()]+/).map((word) => word.replace(/^npm:/, '')) : [];

/** The texts of these scripts, of those that `command` calls, and of all that they lead to. */
export function textsOf({ manifest }: Package, names: readonly string[], command = ''): string[] {
  const scripts = stringsOf(manifest.scripts);
  return [...reachable(scripts, [...names, ...wordsCalledBy(command)])].flatMap((name) => scripts.get(name) ?? []);
}

export const scriptsBehind = (command: string, packages: Packages): string[] =>
  packages.flatMap((each) => textsOf(each, [], command));

/** The folders in which a package's checks and install scripts run commands. */
export const foldersEntered = (owner: Package): string[] =>
  textsOf(owner, [...CHECKS, ...TEST_SCRIPTS, ...INSTALL_SCRIPTS]).flatMap((text) =>
    [...text.matchAll(/(?:\bcd|--prefix|--cwd|--dir|\s-C)[ =]([\w./-]+)/g)].map(([, path = '']) =>
      posix.join(owner.folder, path, '.'),
    ),
  );

/** Shell text that gives a package's scripts the PATH and the variables that npm would. */
export function setUpFor({ folder, manifest }: Package): string {
  const depth = folder === '.' ? 0 : folder.split('/').length;
  const parents = Array.from({ length: depth + 1 }, (_, up) => `$PWD/${'../'.repeat(up)}`);
  const bins = parents.flatMap((parent) => [`${parent}node_modules/.bin`, `${parent}${MANAGER}/bin`]);
  const about = ['name', 'version'].map((key) => `npm_package_${key}=${quote(stringsOf(manifest).get(key) ?? '')}`);
  return `export PATH="${bins.join(':')}:$PATH" INIT_CWD="$PWD" npm_config_local_prefix="$PWD" npm_package_json="$PWD/package.json" ${about.join(' ')} ${OFFLINE}`;
}

/** Runs the text of a script, without the time that a package manager takes to start. */
export const stepFor = (name: string, text: string, inYarn = false): string =>
  `npm_lifecycle_event=${quote(name)} ${inYarn && NEEDS_YARNS_SHELL.test(text) ? 'yarn exec' : 'sh -c'} ${quote(text)}`;

export function shellFor(owner: Package, names: readonly string[]): string {
  const scripts = stringsOf(owner.manifest.scripts);
  const steps = names.flatMap((name) => {
    const text = scripts.get(name)?.replace(FOR_DEVELOPERS, ' true ');
    return text === undefined ? [] : stepFor(name, text);
  });
  return [setUpFor(owner), ...steps].join(' && ');
}

/** The project's own install scripts. They may build from its source, so they run in each checkout. */
export const installScriptsOf = ([root, ...members]: Packages): Script[] =>
  [...members, root]
    .filter(({ manifest }) => INSTALL_SCRIPTS.some((name) => stringsOf(manifest.scripts).has(name)))
    .map((each) => ({ package: each.folder, command: shellFor(each, INSTALL_SCRIPTS) }));

export function restoreManifest(text: string, frozenText: string, commands: readonly string[]): string {
  let now: Manifest;
  let frozen: Manifest;
  try {
    [now, frozen] = [parseManifest(text, ''), parseManifest(frozenText, '')];
  } catch (error) {
    if (error instanceof SetupError) return text; // That tree's own trial reports it.
    throw error;
  }
  const [scripts, frozenScripts] = [stringsOf(now.scripts), stringsOf(frozen.scripts)];
  const tests = TEST_SCRIPTS.slice(
    0,
    TEST_SCRIPTS.indexOf(scriptFor({ folder: '.', manifest: frozen }, 'test') ?? '') + 1,
  );
  const names = [...CHECKS, ...tests, ...INSTALL_SCRIPTS, ...commands.flatMap(wordsCalledBy)];
  const changedScripts = [...reachable(frozenScripts, names)].filter((n) => scripts.get(n) !== frozenScripts.get(n));
  const changedSettings = SETTINGS.filter((key) => !isDeepStrictEqual(now[key], frozen[key]));
  if (changedScripts.length + changedSettings.length === 0) return text;

  // JSON leaves out what is undefined.
  for (const key of changedSettings) now[key] = frozen[key];
  const restored = changedScripts.map((name) => [name, frozenScripts.get(name)]);
  if (restored.length > 0) now.scripts = Object.fromEntries([...scripts, ...restored]);
  return JSON.stringify(now, null, /^[ \t]+/m.exec(text)?.[0]) + (text.endsWith('\n') ? '\n' : '');
}

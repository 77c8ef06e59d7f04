// Most installers update their lock file as they install, so a toolchain's own fetch does the work.
import { posix } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { fetchInto } from '../dependencies.ts';
import { type Source, textOf } from '../source.ts';
import { hashOfDependencies } from '../survey.ts';
import type { Dependencies } from '../toolchains/toolchain.ts';
import { type Files, type Locker, readBack, withFiles } from './locker.ts';

const NODE_LOCKS = ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'];
const LOCKS = [...NODE_LOCKS, 'Cargo.lock', 'Gemfile.lock', 'composer.lock', 'gradle.lockfile'];

/** What a lock file repeats of a package.json, though an install does not need it. */
const REPEATED_KEYS = ['license', 'engines', 'os', 'cpu', 'funding', 'deprecated', 'dependenciesMeta'];
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

const named = (files: Files, names: readonly string[]): string[] =>
  [...files.keys()].filter((path) => names.includes(posix.basename(path)));

export const installers: Locker = async ({ before, now }) => {
  const known = before.parts.flatMap(({ dependencies }) => (dependencies ? hashOfDependencies(dependencies) : []));
  return now.parts.flatMap((part) => {
    const { name, dependencies } = part;
    const locks = dependencies ? named(dependencies.files, LOCKS) : [];
    if (!dependencies || locks.length === 0 || known.includes(hashOfDependencies(dependencies))) return [];
    return async (verifier) => {
      const files = name === 'node' ? await forNodeLock(dependencies, now.source) : dependencies.files;
      return withFiles(verifier, files, async (site) => {
        await fetchInto(site, part, dependencies.relock ?? dependencies.fetch);
        return readBack(site, locks);
      });
    };
  });
};

/** The files of a fetch, so amended that the lock file comes out as it would in the project itself. */
async function forNodeLock({ files }: Dependencies, source: Source): Promise<Files> {
  const amended = new Map(files);
  const text = (path: string): string => Buffer.from(files.get(path) ?? '').toString();
  for (const [path, content] of await source.read(named(files, ['package.json']))) {
    const whole = parseJson(textOf(content));
    const repeated = REPEATED_KEYS.map((key) => [key, whole[key]]);
    // The lock file says whether a package has install scripts. These do nothing.
    const scripts = INSTALL_SCRIPTS.filter((name) => whole.scripts?.[name]).map((name) => [name, 'true']);
    const manifest = {
      ...JSON.parse(text(path)),
      ...Object.fromEntries(repeated),
      scripts: Object.fromEntries(scripts),
    };
    // npm indents the lock file as the manifest is.
    amended.set(path, JSON.stringify(manifest, null, /^[ \t]+/m.exec(textOf(content))?.[0]));
  }
  // npm and pnpm then download no package.
  for (const path of named(files, ['.npmrc']))
    amended.set(path, `${text(path)}\npackage-lock-only=true\nlockfile-only=true\n`);
  return amended;
}

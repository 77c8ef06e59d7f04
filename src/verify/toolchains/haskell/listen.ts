import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { besideOf } from '../../beside.ts';
import { type JunitCase, type JunitReports, watchReports } from '../../junit.ts';
import { isWithin } from '../../roots.ts';
import { type Source, textOf } from '../../source.ts';
import type { Listener, Test } from '../toolchain.ts';
import shim from './cabal.sh?raw';
import { CABAL_DIR } from './fetch.ts';
import { cabalFilesOf, readPackages, type Suite } from './packages.ts';
import wrapper from './suite.sh?raw';

export function listen(folder: string, checkout: string, source: Source): Listener | undefined {
  if (!existsSync(join(besideOf(checkout), CABAL_DIR))) return undefined;
  const [bin, out] = [join(folder, 'bin'), join(folder, 'out')];
  for (const each of [bin, out]) mkdirSync(each, { recursive: true });
  writeFileSync(join(bin, 'cabal'), shim, { mode: 0o755 });
  writeFileSync(join(folder, 'suite.sh'), wrapper, { mode: 0o755 });
  const reports = watchReports(out, '**/*.xml');
  return {
    env: { BELAY_CABAL: join(bin, 'cabal'), BELAY_CHECKOUT: checkout },
    mounts: [
      { path: folder, writable: false },
      { path: out, writable: true },
    ],
    bin,
    async read() {
      const found = reports();
      return found && { tests: await testsOf(found, source), finished: found.finished };
    },
  };
}

/** A report lies in `<package's folder>/<suite>/`. */
async function testsOf({ cases }: JunitReports, source: Source): Promise<Test[]> {
  const packages = await readPackages(source, cabalFilesOf(source));
  const suites = new Map(
    packages.flatMap(({ folder, suites }) => suites.map((each) => [posix.join(folder, each.name), each])),
  );
  const locators = new Map<string, (test: JunitCase) => string | undefined>();
  for (const place of new Set(cases.map(({ report }) => posix.dirname(report)))) {
    const suite = suites.get(place);
    if (suite) locators.set(place, await locatorFor(suite, source));
  }
  return cases.map((test) => {
    const place = posix.dirname(test.report);
    const path = [posix.basename(place), ...test.suites, test.name];
    return { file: locators.get(place)?.(test) ?? place, path, outcome: test.outcome, detail: test.detail };
  });
}

/** tasty does not say where a test is written, so this takes the file that quotes its name, and its group's if it can. */
async function locatorFor({ folders, mains }: Suite, source: Source): Promise<(test: JunitCase) => string | undefined> {
  const paths = [...source.files.keys()].filter(
    (path) => /\.l?hs$/.test(path) && folders.some((folder) => isWithin(path, folder)),
  );
  const quoting = new Map<string, Set<string>>();
  for (const [path, content] of await source.read(paths)) {
    for (const [, text = ''] of textOf(content).matchAll(/"((?:[^"\\\n]|\\.)*)"/g)) {
      quoting.set(text, (quoting.get(text) ?? new Set<string>()).add(path));
    }
  }
  return ({ name, suites }) => {
    const [byName, byGroup] = [[...(quoting.get(name) ?? [])], quoting.get(suites.at(-1) ?? '') ?? new Set<string>()];
    const main = mains.find((path) => source.files.has(path));
    return byName.find((path) => byGroup.has(path)) ?? byName[0] ?? [...byGroup][0] ?? main;
  };
}

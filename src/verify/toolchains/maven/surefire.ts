import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { besideOf } from '../../beside.ts';
import { type JunitReports, watchReports } from '../../junit.ts';
import { isWithin } from '../../roots.ts';
import type { Source } from '../../source.ts';
import type { Listener, Test } from '../toolchain.ts';
import { HOME } from './fetch.ts';

const TEST_CODE = /(^|\/)src\/(test|it)\/|(test|spec).*\.(java|kt|groovy|scala|clj)$/i;
/** Surefire leaves no report of a class that ended its JVM, and can be set to pass all the same. */
const CRASH = 'terminated without properly saying goodbye';
/** The names of parameterized tests may hold the addresses of their arguments. */
const ADDRESS = /(\$\$Lambda[$/][\w/]+)?@[0-9a-f]{5,8}\b/g;
/** These would crowd the project's own frames out of a failure's detail. */
const RUNNER_FRAME = /\n\tat (app\/\/)?(java\.base[/@]|org\.(junit|testng|gradle|apache\.maven)\.).*/g;

/** Whether a JVM project has code that may be a test, wherever its build keeps that. */
export const hasJvmTests = ({ files }: Source, root: string): boolean =>
  [...files.keys()].some((path) => isWithin(path, root) && TEST_CODE.test(posix.relative(root, path)));

/** Surefire and Failsafe write their reports unasked, however Maven was started. */
export function listen(_folder: string, checkout: string, source: Source): Listener {
  const usesMaven = existsSync(join(besideOf(checkout), HOME));
  const reports = usesMaven ? watchReports(checkout, '**/{surefire,failsafe}-reports/TEST-*.xml') : undefined;
  let [recent, crashed] = ['', false];
  return {
    env: {},
    mounts: [],
    onText(text) {
      recent = recent.slice(-CRASH.length) + text;
      crashed ||= usesMaven && recent.includes(CRASH);
    },
    read() {
      const found = reports?.();
      if (!found) return crashed ? { tests: [], finished: false } : undefined;
      return { tests: testsOf(found, source, /([^/]+\/)?[^/]+\/[^/]+$/), finished: found.finished && !crashed };
    },
  };
}

/** The tests in the reports of a JVM project. `inModule` matches the part of a report's path below its module. */
export function testsOf({ cases }: JunitReports, { files }: Source, inModule: RegExp): Test[] {
  const sources = new Map<string, string[]>();
  for (const path of [...files.keys()].filter((each) => /\.(java|kt|groovy|scala)$/.test(each))) {
    const { name } = posix.parse(path);
    sources.set(name, [...(sources.get(name) ?? []), path]);
  }

  /** The source of a class, in the module whose report names it. */
  function sourceOf(className: string, module: string): string | undefined {
    const path = (className.split('$')[0] as string).replaceAll('.', '/');
    const namesakes = sources.get(posix.basename(path))?.filter((each) => each.startsWith(module));
    return namesakes?.find((each) => each.includes(`/${path}.`)) ?? namesakes?.[0];
  }

  return cases.map(({ report, suites: [suite = ''], classname, name, outcome, detail }) => {
    const module = report.replace(inModule, '');
    // A class may go by a display name, and then only its suite says which it is.
    const file = sourceOf(classname, module) ?? sourceOf(suite, module) ?? module + classname;
    const classes = classname.replace(/^([a-z_]\w*\.)+/, '').split('$');
    const inner = classes[0] === posix.parse(file).name ? classes.slice(1) : classes;
    // A class that fails before its tests has a case with no name, or its own.
    const own = name && name !== classname ? [name.replace(ADDRESS, '@')] : [];
    return { file, path: [...inner, ...own], outcome, detail: detail?.replace(RUNNER_FRAME, '') };
  });
}

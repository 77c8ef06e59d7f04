// What a toolchain asks of the checks that those before it have found.
import { isWithin } from './roots.ts';
import type { Source } from './source.ts';
import type { Check } from './toolchains/toolchain.ts';

/** Whether one of these checks runs tests in a folder, or in one above it. */
export const isTested = (folder: string, checks: readonly Check[]): boolean =>
  checks.some((check) => !check.kind && check.name.includes('test') && isWithin(folder, check.package));

export const C_FILE = /\.(c|cc|cpp|cxx)$/;

/** Whether the tree has C or C++ code, outside these folders. */
export const hasCCode = ({ files }: Source, except: readonly string[] = []): boolean =>
  [...files.keys()].some((path) => C_FILE.test(path) && !except.some((folder) => isWithin(path, folder)));

/** The checks, without those of a C project's bindings and Python scripts, which do not stand for its own tests. */
export function withoutHelpers(source: Source, checks: readonly Check[]): readonly Check[] {
  const folders = checks.map((check) => check.package).filter((folder) => folder !== '.');
  if (!hasCCode(source, folders)) return checks;
  const isPackage = ['pyproject.toml', 'setup.py'].some((path) => source.files.has(path));
  return checks.filter((check) => check.package === '.' && (isPackage || !/pytest|unittest/.test(check.command)));
}

/**
 * The marks of the check for a project with no tests, which can only show that the code still builds. The check keeps
 * the name that it has with tests, so that adding the first one does not read as removing a check.
 */
export const BUILD_ONLY = { kind: 'build', guessed: true } as const;

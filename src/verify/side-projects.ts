// A side project is one that the project's own test command leaves out, such as a binding or a nested Go module. Nobody
// promises that its tests pass, so those that fail on the base too are not counted. See `excuseOf` in excuse.ts.
import { isCiFile } from './ci/ci.ts';
import { isTested } from './earlier.ts';
import { type Source, textOf } from './source.ts';
import type { Check } from './toolchains/toolchain.ts';

export const SIDE_PROJECT = { isSideProject: true, guessed: true } as const;

/** Whether the project has CI, and nothing in that or in its Makefile names this folder. */
export async function isUnknownToCi(source: Source, folder: string): Promise<boolean> {
  const workflows = [...source.files.keys()].filter(isCiFile);
  if (folder === '.' || workflows.length === 0) return false;
  const contents = await source.read([...workflows, 'Makefile']);
  return ![...contents.values()].some((content) => textOf(content).includes(folder));
}

/** Marks the checks of folders that CI does not know, where one of `all` tests the root. */
export function withSideProjects(source: Source, checks: readonly Check[], all: readonly Check[]): Promise<Check[]> {
  const isSide = async (check: Check): Promise<boolean> =>
    !check.kind && isTested('.', all) && (await isUnknownToCi(source, check.package));
  return Promise.all(checks.map(async (check) => ((await isSide(check)) ? { ...check, ...SIDE_PROJECT } : check)));
}

// Leaves out the checks of packages that a change cannot reach.
import { isWithin } from './roots.ts';
import type { Survey } from './survey.ts';
import type { Check } from './toolchains/toolchain.ts';

/** The packages that no changed path lies in, and that use none in which one lies. */
export function unaffected(surveys: readonly Survey[], changed: readonly string[]): Set<string> {
  // What a package used before the change counts as much as what it uses now.
  const uses = surveys.flatMap((survey) => [...survey.uses]);
  const packages = new Set(uses.flat(2));
  const affected = new Set<string>();
  for (const path of changed) {
    const owners = [...packages].filter((folder) => isWithin(path, folder));
    if (owners.length === 0) return new Set(); // A shared file, such as a lock file, may reach any.
    for (const owner of owners) affected.add(owner);
  }
  for (const reached of affected) {
    for (const [user, used] of uses) if (used.includes(reached)) affected.add(user);
  }
  return new Set(changed.length > 0 ? [...packages].filter((folder) => !affected.has(folder)) : []);
}

/** An affected package may need what any other builds. */
export const isLeftOut = (check: Check, packages: ReadonlySet<string>): boolean =>
  packages.has(check.package) && check.name !== 'build';

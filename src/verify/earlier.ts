// What a toolchain asks of the checks that those before it have found.
import { isWithin } from './roots.ts';
import type { Check } from './toolchain.ts';

/** Whether one of these checks runs tests in a folder, or in one above it. */
export const isTested = (folder: string, checks: readonly Check[]): boolean =>
  checks.some((check) => !check.kind && check.name.includes('test') && isWithin(folder, check.package));

/**
 * The marks of the check for a project with no tests, which can only show that the code still builds. The check keeps
 * the name that it has with tests, so that adding the first one does not read as removing a check.
 */
export const BUILD_ONLY = { kind: 'build', guessed: true } as const;

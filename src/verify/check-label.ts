// What a person is shown in place of a check's `command`, where that is not what the check runs. Pure.
import type { CheckResult } from './receipt.ts';

type Named = Pick<CheckResult, 'name' | 'command'>;

/** Stands in for all checks where the manifests or the install are at fault. */
export const SETUP = { name: 'set-up', package: '.', command: 'install dependencies' };

/** The command that a person would type, and the link of its script that this check runs, if it runs only one. */
export function partsOf({ name, command }: Named): { typed: string; link?: string | undefined } {
  // A command of the user's own is also its name, and may end in a comment.
  const [typed = command, link] = name === command ? [] : command.split(' # ');
  return { typed, link };
}

/** Such as "`npm test` (its ava step)". `mark` goes around the command. */
export function labelOf(check: Named, mark = '`'): string {
  if (check.name === SETUP.name) return 'The set-up';
  const { typed, link } = partsOf(check);
  return `${mark}${typed}${mark}${link ? ` (its ${link} step)` : ''}`;
}

const TELLS_CAUSE =
  /\b(not found|no matching|no solution|could not|cannot|unable to|unknown revision|failed to|refused|unauthori[sz]ed|forbidden|conflict\w*)\b/i;
const REPORTS_ERROR = /\b\w*(error|exception)\b|\bERR[_!]/i;
const WARNS = /^\W*(npm )?warn/i;

/** A set-up's failure in one line: its first, and the line of the output below it that most likely gives the cause. */
export function causeOfSetup(message: string): string {
  const [first = '', ...rest] = message.split('\n').map((line) => line.trim());
  if (!first.endsWith(':')) return first;
  const output = rest.filter((line) => line && !WARNS.test(line));
  const errors = output.filter((line) => REPORTS_ERROR.test(line));
  const cause = [...errors, ...output].find((line) => TELLS_CAUSE.test(line)) ?? errors[0] ?? output[0] ?? '';
  return `${first} ${cause}`.replace(/[.:\s]*$/, '.');
}

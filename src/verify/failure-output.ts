import { clip } from '../core/clip.ts';
import { fenced } from '../core/fence.ts';
import { labelOf } from './check-label.ts';
import { nameOf } from './explain.ts';
import type { Trial } from './trial.ts';

const MOST_FAILURES = 5;
const MOST_CHARACTERS = 4000;

/** What the first failures of a trial printed, for a model that would otherwise run the checks to find out. */
export function failureOutput(trial: Trial, most = MOST_FAILURES): string {
  const failures = trial.flatMap((check) => {
    const { outcome, output, tests = [] } = check;
    const failed = tests.filter((test) => test.outcome === 'failed' && test.detail);
    if (failed.length === 0) return outcome !== 'passed' && output ? [{ name: labelOf(check, ''), text: output }] : [];
    return failed.map(({ file, path, detail = '' }) => ({
      name: nameOf({ file, name: path.join(' > ') }),
      text: detail,
    }));
  });
  // One cause often fails many tests with the same words.
  const distinct = failures.filter(({ text }, n) => failures.findIndex((other) => other.text === text) === n);
  const shown = distinct.slice(0, most);
  return shown
    .map(({ name, text }) => `${name} failed with:\n${fenced(clip(text, MOST_CHARACTERS / shown.length))}`)
    .join('\n\n');
}

// Reads a trial's failures for causes that lie outside the code, and says what mends each. Pure.
import type { Advice } from '../receipt.ts';
import type { Trial } from '../trial.ts';
import type { Adviser, Facts, Failure } from './adviser.ts';
import { isFollowed } from './config.ts';
import { missingFiles, missingSteps } from './files.ts';
import { staleLocks } from './locks.ts';
import { missingNetwork, missingPrograms, missingServices, missingVariables } from './surroundings.ts';

const MAX_ADVICE = 8;

const ADVISERS: Adviser[] = [
  staleLocks,
  missingSteps,
  missingFiles,
  missingServices,
  missingVariables,
  missingPrograms,
  missingNetwork,
];

export function adviceFor(trial: Trial, facts: Facts): Advice[] {
  const found = failuresIn(trial).flatMap((failure) => ADVISERS.flatMap((adviser) => adviser(failure, facts)));
  const distinct = new Map(found.map((advice) => [JSON.stringify(advice.verify ?? advice.text), advice]));
  return [...distinct.values()].filter((advice) => !isFollowed(advice, facts.settings)).slice(0, MAX_ADVICE);
}

/** Tests that pass may print errors too, so a check's own output counts only where no failed test says why it failed. */
function failuresIn(trial: Trial): Failure[] {
  const counted = trial.filter(({ guessed, kind }) => !(guessed && kind));
  return counted.flatMap(({ package: folder, outcome, output = '', tests = [] }) => {
    const failed = tests.filter((test) => test.outcome === 'failed');
    const own = failed.flatMap(({ file, detail }) => (detail ? { text: detail, package: folder, file } : []));
    const isExplained = own.length > 0 && failed.every(({ detail, path }) => detail && path.length > 0);
    return outcome === 'passed' || isExplained ? own : [...own, { text: output, package: folder }];
  });
}

// Which of several attempts at one task is the best. Pure.
import { type Concern, gravityOf } from './policy.ts';
import type { Receipt } from './receipt.ts';

export interface Judged {
  concerns: readonly Concern[];
  /** Absent where there was no change to check. */
  receipt: Receipt | undefined;
}

/** Lower is better, and each figure counts only where those before it are equal. */
function faultsOf({ concerns, receipt }: Judged): number[] {
  const { tests = [], checks = [], proof } = receipt ?? {};
  return [
    Math.max(...concerns.map(gravityOf)),
    // Code that does not load fails only one test, but it mends none.
    -tests.filter(({ base, candidate }) => base === 'failed' && candidate === 'passed').length,
    [...tests, ...checks].filter(({ flaw }) => flaw).length,
    proof?.gaps.length ?? 0,
  ];
}

function isBetter(attempt: Judged, other: Judged): boolean {
  const others = faultsOf(other);
  const differences = faultsOf(attempt).map((fault, n) => fault - (others[n] ?? 0));
  return (differences.find(Boolean) ?? 0) < 0;
}

/** Of equally good attempts, the earliest is the best. */
export const bestOf = <Attempt extends Judged>(attempts: readonly Attempt[]): Attempt =>
  attempts.reduce((best, attempt) => (isBetter(attempt, best) ? attempt : best));

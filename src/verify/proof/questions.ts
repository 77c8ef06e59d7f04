// Which breaks a unit gets, in what order, and what the answers mean. Pure.
import type { Gap } from '../receipt.ts';
import type { SyntaxNode } from '../syntax/node.ts';
import { type Break, emptied, firstBreaksOf } from './breaks.ts';
import { faultsOf } from './faults.ts';
import type { Notice } from './notice.ts';
import { type ChangedUnit, isRewrite } from './units.ts';

/** What is known of a unit so far. */
export interface Finding {
  unit: ChangedUnit;
  /** Absent until it is decided. */
  held?: boolean;
  /** The break that decided it, and the test that noticed. */
  proof?: { broken: Break; notice: Extract<Notice, { kind: 'noticed' }> };
  /** Its changed statements that no test runs. */
  unrun: SyntaxNode[];
  gaps: Gap[];
}

export type Questions = Generator<Break, void, Notice>;

/** Yields breaks, and takes what the tests made of each. Those that come after `held` is set only look for gaps. */
export function* questionsFor(finding: Finding, isAlone: boolean): Questions {
  const { unit } = finding;
  const { code, previous, file, line } = unit;
  const missed = (broken: Break): number =>
    finding.gaps.push({ path: file.path, line: broken.line, text: `No test fails when ${broken.what}.` });

  let first: Notice = { kind: 'unbuilt' };
  // A test that only uses a result crashes on an empty one. That holds the unit only if no fault says otherwise.
  let crash: Finding['proof'];
  for (const broken of firstBreaksOf(unit, isAlone)) {
    first = yield broken;
    if (first.kind === 'unbuilt') continue;
    if (first.kind === 'noticed' && first.test && first.isCrash && broken.kind === 'emptied') {
      crash = { broken, notice: first };
    } else if (first.kind === 'noticed' && !(first.isWeak && broken.kind === 'emptied')) {
      Object.assign(finding, { held: true, proof: { broken, notice: first } });
    } else if (first.kind === 'unnoticed' && !(previous && broken.kind !== 'emptied' && isRewrite(unit))) {
      // The change is there to do something new, and no test needs it.
      missed(broken);
      finding.held = false;
      return;
    }
    break;
  }

  // No test tells a refactoring from the old code. It is held only if they notice all that is done to it.
  const needsAll = first.kind === 'unnoticed';
  const faults = faultsOf(unit, (node) => finding.unrun.includes(node));
  const whole = previous && !finding.held && faults.length === 0 ? emptied(unit) : undefined;
  for (const broken of whole ? [whole] : faults) {
    if (needsAll && finding.unrun.length > 0) finding.held ??= false;
    const notice = yield broken;
    if (notice.kind === 'unnoticed') {
      missed(broken);
      if (needsAll) finding.held ??= false;
    } else if (notice.kind === 'noticed' && !notice.isWeak && (needsAll || !notice.isCrash)) {
      finding.proof ??= { broken, notice };
      if (!needsAll) finding.held ??= true;
    }
  }

  if (crash && finding.gaps.length === 0) finding.proof ??= crash;
  finding.held ??= finding.proof !== undefined && finding.unrun.length === 0;
  if (finding.held || finding.gaps.length + finding.unrun.length > 0) return;
  const subject = code.fn ? `\`${code.name}\`` : 'this statement';
  const text =
    first.kind === 'noticed'
      ? `The tests only check that ${subject} gives a result, and not what it is.`
      : `Every broken version of ${subject} crashes or does not build, so nothing shows that a test checks its result.`;
  finding.gaps.push({ path: file.path, line, text });
}

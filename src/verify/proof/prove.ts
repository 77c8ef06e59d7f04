// Would the tests notice if this change were wrong?
import { tidySpare } from '../checkout.ts';
import type { Gap, Proof, ProofLevel, Unit } from '../receipt.ts';
import { withFolder } from '../site.ts';
import { timeOf } from '../trial.ts';
import type { Verifier } from '../verifier.ts';
import { isTestRun, likelyTests, openBench } from './bench.ts';
import { SKIPPED } from './changed.ts';
import { gapsForUnrun } from './coverage.ts';
import { type Case, isToldFromBase, noticeOnBase, tellingTests } from './difference.ts';
import { conduct } from './experiment.ts';
import type { Finding } from './questions.ts';
import { type ChangedUnit, unitsOf } from './units.ts';

const MIN_BUDGET_MS = 20_000;
/** The last run is stopped at this share of the time that a proof may take. */
const SHARE_FOR_RUNS = 0.9;
/** Once every unit is decided, the search for more gaps ends at this, or at 1.5 times the time of the checks. */
const MIN_SPARE_MS = 2000;

/** An abort throws. */
export async function prove(verifier: Verifier, given: Case): Promise<Proof> {
  const { subject, changed } = given;
  const started = performance.now();
  const skipped = changed.skipped.length > 0 ? { skipped: changed.skipped } : {};
  const unknown = (reason: string): Proof => ({ level: 'unknown', reason, units: [], gaps: [], ...skipped });
  const units = unitsOf(changed.files, changed.removed);
  if (units.length === 0) {
    const isUnread = changed.skipped.some(({ reason }) => reason === SKIPPED.noParser || reason === SKIPPED.tooMany);
    return isUnread
      ? unknown('Belay cannot parse the changed source.')
      : { level: 'no-code', units: [], gaps: [], ...skipped };
  }
  if (!subject.trial.some(isTestRun)) return unknown('No check is known to run tests.');

  const checksMs = timeOf(subject.trial);
  const chosenMs = verifier.settings.proofSeconds && verifier.settings.proofSeconds * 1000;
  const budgetMs = chosenMs ?? Math.max(MIN_BUDGET_MS, 2 * checksMs);
  const spareMs = chosenMs ?? Math.max(MIN_SPARE_MS, 1.5 * checksMs);
  const spent = (): number => performance.now() - started;
  // A run that starts within the budget may take as long as the checks did, less some time to clean up after it.
  const overdue = AbortSignal.timeout(Math.max(Math.ceil(SHARE_FOR_RUNS * (budgetMs + checksMs) - spent()), 0));
  const signal = AbortSignal.any([verifier.signal, overdue]);
  const ignoreOverdue = (error: unknown): undefined => {
    if (!overdue.aborted || verifier.signal.aborted) throw error;
  };

  const findings = units.map((unit): Finding => ({ unit, unrun: [], gaps: [] }));
  const isAllRead = changed.skipped.every(({ reason }) => reason !== SKIPPED.tooMany);
  const isAllHeld = (): boolean => isAllRead && findings.every(({ held }) => held);
  const isTold = await withFolder(verifier, 'proof', async (folder) => {
    await conduct({
      bench: openBench({ ...verifier, signal, onStopped: undefined }, subject, folder),
      findings,
      likely: likelyTests(subject, tellingTests(given), given.touchedTests, units),
      known: units.length === 1 ? noticeOnBase(units[0] as ChangedUnit, given) : undefined,
      hasTime: () => spent() < budgetMs,
      hasSpareTime: (ms) => spent() + ms < spareMs,
    }).catch(ignoreOverdue);
    return isAllHeld() && isToldFromBase(findings, given, signal).catch(ignoreOverdue);
  }).finally(() => tidySpare(verifier));

  const untried = findings.filter(({ held }) => held === undefined).length;
  const left =
    untried > 0 ? `with ${untried} of ${findings.length} undecided` : 'before the tests had run without the change';
  const reason = `The proof's ${Math.round(budgetMs / 1000)} s ran out ${left}. \`verify.proofSeconds\` gives it longer.`;
  const short: ProofLevel = findings.some(({ held }) => held) ? 'partial' : 'unproven';
  return {
    level: isAllHeld() ? (isTold ? 'proven' : 'covered') : short,
    ...((untried > 0 || isTold === undefined) && { reason }),
    units: findings.map(unitOf),
    gaps: findings.flatMap(gapsOf),
    ...skipped,
    ms: Math.round(spent()),
    checksMs,
  };
}

const unitOf = ({ unit: { file, line, code }, held, proof }: Finding): Unit => ({
  path: file.path,
  line,
  name: code.name,
  held: held === true,
  ...(held && proof && { by: proof.notice.by }),
  ...(held === undefined && { untried: true }),
});

const gapsOf = (finding: Finding): Gap[] =>
  [...gapsForUnrun(finding), ...finding.gaps]
    .toSorted((a, b) => a.line - b.line)
    .map(({ endLine, ...gap }) => (endLine && endLine > gap.line ? { ...gap, endLine } : gap));

// Would the tests notice if this change were wrong?
import { tidySpare } from '../checkout.ts';
import type { Gap, Proof, ProofLevel, Unit } from '../receipt.ts';
import { withFolder } from '../site.ts';
import { timeOf } from '../trial.ts';
import type { Verifier } from '../verifier.ts';
import { isTestRun, likelyTests, openBench } from './bench.ts';
import { SKIPPED } from './changed.ts';
import { gapsForUnrun } from './coverage.ts';
import { type Case, isToldFromBase } from './difference.ts';
import { conduct } from './experiment.ts';
import type { Finding } from './questions.ts';
import { unitsOf } from './units.ts';

const MIN_BUDGET_MS = 20_000;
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
  // A run that starts within the budget may take as long as the checks did, and no longer.
  const overdue = AbortSignal.timeout(Math.max(Math.ceil(budgetMs + checksMs - spent()), 0));
  const limited = { ...verifier, signal: AbortSignal.any([verifier.signal, overdue]), onStopped: undefined };

  const findings = units.map((unit): Finding => ({ unit, unrun: [], gaps: [] }));
  await withFolder(verifier, 'proof', async (folder) => {
    await conduct({
      bench: openBench(limited, subject, folder),
      findings,
      likely: likelyTests(subject, given.touchedTests, units),
      hasTime: () => spent() < budgetMs,
      hasSpareTime: (ms) => spent() + ms < spareMs,
    }).catch((error: unknown) => {
      if (!overdue.aborted || verifier.signal.aborted) throw error;
    });
  }).finally(() => tidySpare(verifier));

  const untried = findings.filter(({ held }) => held === undefined).length;
  const reason = `The proof's ${Math.round(budgetMs / 1000)} s ran out with ${untried} of ${findings.length} undecided. \`verify.proofSeconds\` gives it longer.`;
  return {
    level: await levelOf(findings, given),
    ...(untried > 0 && { reason }),
    units: findings.map(unitOf),
    gaps: findings.flatMap(gapsOf),
    ...skipped,
    ms: Math.round(spent()),
    checksMs,
  };
}

async function levelOf(findings: readonly Finding[], given: Case): Promise<ProofLevel> {
  if (!findings.some(({ held }) => held)) return 'unproven';
  const isAllRead = given.changed.skipped.every(({ reason }) => reason !== SKIPPED.tooMany);
  if (!isAllRead || !findings.every(({ held }) => held)) return 'partial';
  return (await isToldFromBase(findings, given)) ? 'proven' : 'covered';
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

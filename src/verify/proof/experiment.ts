// Breaks the units of a change in turn, and spends as little as it can on finding out whether the tests notice.
import type { Test } from '../toolchains/toolchain.ts';
import { timeOf } from '../trial.ts';
import type { Bench, Edits, Selection } from './bench.ts';
import { type Break, emptied } from './breaks.ts';
import { measure, unrunStatements } from './coverage.ts';
import { type Notice, noticeIn } from './notice.ts';
import { type Probe, probesOf } from './probes.ts';
import { type Finding, type Questions, questionsFor } from './questions.ts';

export interface Experiment {
  bench: Bench;
  /** These are filled in as the answers come, so that they hold what is known whenever it stops. */
  findings: Finding[];
  likely: readonly Test[];
  /** What the tests made of the only unit's first break, if a trial has already shown that. */
  known: Notice | undefined;
  /** Whether a run that decides a unit may start. */
  hasTime(): boolean;
  /** Whether a run of this many milliseconds may start that only looks for more gaps. */
  hasSpareTime(ms: number): boolean;
}

const PREDICATE = /(^|\.)_*(is|are|has|can|should|match|valid|check|contains|equal|exists)\w*$/i;

/** A unit with the break that it is to get next. */
interface Turn {
  finding: Finding;
  probes: Probe[];
  questions: Questions;
  next?: Break | undefined;
  /** Set once the likely tests have let one of its breaks pass. */
  wasMissed?: boolean;
}

export async function conduct({ bench, findings, likely, known, hasTime, hasSpareTime }: Experiment): Promise<void> {
  const units = findings.map(({ unit }) => unit);
  const probes = probesOf(units, bench.markers);
  const turns = turnsOf(findings, probes);
  if (known && turns[0]) turns[0].next = turns[0].questions.next(known).value ?? undefined;

  // The likely tests are enough to notice a break. That none notices takes all tests to show.
  const quick =
    likely.length > 0
      ? await measure(bench, bench.select(likely), probes, 'Proof: running the nearest tests')
      : undefined;
  const isQuick = ({ probes }: Turn): boolean =>
    quick !== undefined && (probes.length === 0 || probes.some(({ id }) => quick.probed.has(id)));

  async function ask(turn: Turn, selections: readonly Selection[]): Promise<void> {
    const { finding, questions, next: broken } = turn as Turn & { next: Break };
    const { file, code, grammar } = finding.unit;
    // Where the kind of result is unknown, the zero value is 0 too, and so a name must tell.
    const givesValue = code.fn && !/^(false|)$/i.test(grammar.zeroOf(code.fn) ?? '') && !PREDICATE.test(code.name);
    const label = `Proof: breaking ${code.name} in ${file.path} (${findings.indexOf(finding) + 1} of ${findings.length})`;
    let notice: Notice = { kind: 'unnoticed' };
    for (const selection of selections) {
      if (notice.kind === 'unbuilt' || (notice.kind === 'noticed' && !notice.isWeak)) break;
      if (!hasTime()) return;
      const { trial } = await bench.run(selection, [{ unit: finding.unit, edits: broken.edits }], label);
      notice = noticeIn(trial, selection.whole, {
        paths: [file.path],
        namesMayBeMissing: broken.kind === 'old-file',
        givesValue,
      });
      turn.wasMissed ||= notice.kind === 'unnoticed';
    }
    turn.next = questions.next(notice).value ?? undefined;
  }
  function selectionsFor(turn: Turn): Selection[] {
    if (!quick || !isQuick(turn)) return [bench.all];
    if (bench.isAll(likely)) return [quick.selection];
    // Where starting or building takes most of a run, a second miss would cost more than the likely tests can save.
    const savesLittle = 2 * timeOf(quick.selection.whole) > timeOf(bench.all.whole);
    return turn.wasMissed && savesLittle ? [bench.all] : [quick.selection, bench.all];
  }
  const isOpen = ({ finding, next }: Turn): boolean => finding.held === undefined && next !== undefined;

  // Finding the lines that no test runs takes all tests too, so what the likely ones can decide goes first.
  const isAllRun = probes.every(({ id }) => quick?.probed.has(id));
  const early = turns.filter((turn) => isOpen(turn) && isQuick(turn));
  for (const turn of early) await ask(turn, selectionsFor(turn));
  if (!isAllRun && hasTime()) {
    const full =
      quick && bench.isAll(likely)
        ? quick
        : await measure(bench, bench.all, probes, 'Proof: finding the lines that no test runs');
    if (full) await noteUnrun(bench, turns, full.probed, hasTime);
  }
  for (const turn of turns.filter((each) => !early.includes(each)))
    if (isOpen(turn)) await ask(turn, selectionsFor(turn));

  // Every unit gets one try before any gets a second.
  while (hasTime() && turns.some(isOpen)) {
    for (const turn of turns) if (isOpen(turn)) await ask(turn, selectionsFor(turn));
  }
  const canAfford = (turn: Turn): boolean =>
    turn.next !== undefined && hasTime() && hasSpareTime(timeOf(selectionsFor(turn).flatMap(({ whole }) => whole)));
  while (turns.some(canAfford)) {
    for (const turn of turns) if (canAfford(turn)) await ask(turn, selectionsFor(turn));
  }
}

function turnsOf(findings: Finding[], probes: readonly Probe[]): Turn[] {
  const perFile = new Map<string, number>();
  for (const { unit } of findings) perFile.set(unit.file.path, (perFile.get(unit.file.path) ?? 0) + 1);
  const turns = new Map(
    findings.map((finding): [Finding['unit'], Turn] => {
      const questions = questionsFor(finding, perFile.get(finding.unit.file.path) === 1);
      return [finding.unit, { finding, probes: [], questions, next: questions.next().value ?? undefined }];
    }),
  );
  for (const probe of probes) turns.get(probe.unit)?.probes.push(probe);
  return [...turns.values()];
}

/**
 * Probes may be unable to report, as in a browser. So where none of a language has, its functions count as never called
 * only once they have all been emptied and no test has noticed.
 */
async function noteUnrun(
  bench: Bench,
  turns: readonly Turn[],
  probed: ReadonlySet<number>,
  hasTime: () => boolean,
): Promise<void> {
  const isUncalled = ({ probes, finding }: Turn): boolean =>
    !finding.held && probes.some(({ isEntry, id }) => isEntry && !probed.has(id));
  const uncalled = turns.filter(isUncalled);
  const reporting = new Set(
    turns.flatMap(({ probes, finding }) => (probes.some(({ id }) => probed.has(id)) ? finding.unit.grammar : [])),
  );
  const doubtful = uncalled.filter(({ finding }) => !reporting.has(finding.unit.grammar));
  if (doubtful.length > 0) {
    const edits: Edits = doubtful.map(({ finding: { unit } }) => ({ unit, edits: emptied(unit)?.edits ?? [] }));
    const label = 'Proof: breaking the functions that no test seems to call';
    const trial = hasTime() ? (await bench.run(bench.all, edits, label)).trial : undefined;
    if (trial && noticeIn(trial, bench.all.whole).kind !== 'noticed') {
      for (const { finding } of doubtful) reporting.add(finding.unit.grammar);
    }
  }

  for (const turn of turns.filter(({ finding }) => reporting.has(finding.unit.grammar))) {
    const { finding } = turn;
    const { file, code, line } = finding.unit;
    if (!isUncalled(turn)) {
      finding.unrun = unrunStatements(turn.probes, probed);
      continue;
    }
    const lines =
      finding.unit.previous && finding.unit.changedLines.size > 0
        ? [...finding.unit.changedLines]
        : [line, code.fn?.endLine ?? line];
    finding.gaps = [
      {
        path: file.path,
        line: lines[0] ?? line,
        endLine: lines.at(-1) ?? line,
        text: `No test calls \`${code.name}\`.`,
      },
    ];
    finding.held = false;
    turn.next = undefined;
  }
}

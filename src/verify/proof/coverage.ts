// Finds the changed code that no test runs, which then needs no breaking.
import type { Gap } from '../receipt.ts';
import { type Bench, type Edits, isTestRun, type Selection } from './bench.ts';
import { excerpt } from './breaks.ts';
import { isInside } from './code.ts';
import { noticeIn } from './notice.ts';
import type { Probe } from './probes.ts';
import type { Finding } from './questions.ts';
import type { ChangedUnit } from './units.ts';

export interface Coverage {
  /** The selection, with the times that it took. */
  selection: Selection;
  probed: ReadonlySet<number>;
}

/** Gives nothing unless the tests pass with the probes in, and on their own: one may need another to run first. */
export async function measure(
  bench: Bench,
  selection: Selection,
  probes: readonly Probe[],
  label: string,
): Promise<Coverage | undefined> {
  const { trial, probed } = await bench.run(selection, editsFor(probes), label);
  if (noticeIn(trial, selection.whole).kind !== 'unnoticed' || !trial.some(isTestRun)) return undefined;
  const whole = selection.whole.map((run, at) => ({ ...run, ms: trial[at]?.ms ?? run.ms }));
  return { selection: { ...selection, whole }, probed };
}

function editsFor(probes: readonly Probe[]): Edits {
  const ids = new Map<string, { unit: ChangedUnit; ids: number[] }>();
  for (const { unit, id } of probes) {
    const entry = ids.get(unit.file.path) ?? { unit, ids: [] };
    entry.ids.push(id);
    ids.set(unit.file.path, entry);
  }
  const support = [...ids.values()].map(({ unit, ids }) => ({
    unit,
    edits: unit.grammar.probeSupport?.(unit.file.after, ids) ?? [],
  }));
  return [...probes, ...support];
}

/** The outermost statements of a unit that never ran. */
export function unrunStatements(probes: readonly Probe[], probed: ReadonlySet<number>): Finding['unrun'] {
  const unrun = probes.filter(({ id, isChanged }) => isChanged && !probed.has(id)).map(({ statement }) => statement);
  let outer: Finding['unrun'][number] | undefined;
  return unrun
    .toSorted((a, b) => a.start - b.start)
    .filter((statement) => {
      if (outer && isInside(statement, outer)) return false;
      outer = statement;
      return true;
    });
}

/** Statements that follow one another make one gap. */
export function gapsForUnrun({ unit, unrun }: Finding): Gap[] {
  const gaps: Required<Gap>[] = [];
  for (const [at, { line, endLine, text, parent }] of unrun.entries()) {
    const [last, before] = [gaps.at(-1), unrun[at - 1]];
    if (last && before?.parent === parent && line <= last.endLine + 2) last.endLine = endLine;
    else
      gaps.push({
        path: unit.file.path,
        line,
        endLine,
        text: `No test runs ${excerpt(text)}${unit.code.fn ? ` in \`${unit.code.name}\`` : ''}.`,
      });
  }
  return gaps;
}

// A phased task as a screen shows it. Pure: a browser may import this file.
import type { Entry, EntryOf } from '../core/events.ts';
import type { Receipt } from '../verify/receipt.ts';
import type { PhasedInput } from '../workflows/phased/input.ts';
import { noProgress, PHASE_LABELS, type Phase, type Progress } from '../workflows/phased/progress.ts';
import { TURNS } from '../workflows/phased/turn-names.ts';

export interface TaskView extends Progress {
  input: PhasedInput;
  /** For a stepper. A phase is `skipped` where a later one is done or under way. */
  phases: { phase: Phase; label: string; state: 'done' | 'current' | 'skipped' | 'ahead' }[];
  /** The latest one. It is void where its `tree` is not `change.to`. */
  receipt?: Receipt | undefined;
  /** The task's whole change so far, as two trees. */
  change?: { from: string; to: string } | undefined;
  /**
   * The step that is under way, or was cut short. Stopping it is "Stop model" or "Stop checks". Once stopped, a model's
   * turn can be edited.
   */
  unfinished?: { step: string; by: 'model' | 'checks' } | undefined;
}

const PATHS: Record<PhasedInput['kind'], Phase[]> = {
  chat: ['chat'],
  explore: ['explore'],
  tests: ['tests'],
  feature: ['interview', 'tests', 'implement', 'refactor', 'code-review', 'security-review', 'handoff'],
};

export function taskView(entries: readonly Entry[]): TaskView {
  const input = (entries[0] as EntryOf<'created'>).input as PhasedInput;
  const view: Omit<TaskView, keyof Progress | 'phases'> = { input };
  let progress = noProgress();
  /** A description from a handoff file holds the sender's receipt. */
  let isDescribedHere = false;

  for (const entry of entries) {
    switch (entry.type) {
      case 'progressed':
        progress = entry.progress as Progress;
        break;
      case 'imported':
        isDescribedHere = false;
        break;
      case 'checkpoint':
        view.change &&= { ...view.change, to: entry.tree };
        break;
      case 'step-started':
        view.unfinished = { step: entry.step, by: isTurn(entry.step) ? 'model' : 'checks' };
        break;
      case 'step-finished':
        view.unfinished = undefined;
        if (entry.step.startsWith('handoff#')) isDescribedHere = true;
        if (entry.step === 'snapshot#1') view.change = { from: entry.result as string, to: entry.result as string };
        if (entry.step.startsWith('verify#')) view.receipt = (entry.result as { receipt: Receipt }).receipt;
        break;
    }
  }
  // A later commit takes the handoff off the list, and the description is then of an earlier change.
  const pullRequest = isDescribedHere && progress.done.includes('handoff') ? progress.pullRequest : undefined;
  return { ...progress, ...view, pullRequest, phases: phasesOf(input, progress) };
}

const isTurn = (step: string): boolean => TURNS.some((name) => step.startsWith(`${name}#`));

function phasesOf({ kind, walkthrough }: PhasedInput, { phase: current, done }: Progress): TaskView['phases'] {
  const reached = [...done, current];
  const path = PATHS[kind === 'explore' && reached.includes('interview') ? 'feature' : kind];
  const shown = (Object.keys(PHASE_LABELS) as Phase[]).filter(
    (phase) => path.includes(phase) || reached.includes(phase) || (phase === 'walkthrough' && walkthrough),
  );
  const furthest = shown.findLastIndex((phase) => reached.includes(phase));
  return shown.map((phase, at) => {
    const otherwise = at < furthest ? 'skipped' : 'ahead';
    const state = phase === current ? 'current' : done.includes(phase) ? 'done' : otherwise;
    return { phase, label: PHASE_LABELS[phase], state };
  });
}

import { type Entry, spendingIn } from './events.ts';
import { addUsage, NO_USAGE, type Usage } from './messages.ts';

export interface StepRecord {
  step: string;
  /** From its last start to its finish. Absent while it is unfinished. */
  ms?: number;
  usage: Usage;
  models: string[];
}

/** The time and the tokens that each step of a run has taken. Steps may have run side by side. */
export function stepsOf(entries: readonly Entry[]): StepRecord[] {
  const steps = new Map<string, StepRecord>();
  const startTimes = new Map<string, number>();
  /** The step in which each conversation, and each subagent, is at work. */
  const workers = new Map<string, StepRecord | undefined>();
  const conversationsOfCalls = new Map<string, string>();
  let latest: StepRecord | undefined;
  for (const entry of entries) {
    if (entry.type === 'step-started') {
      latest = steps.get(entry.step) ?? { step: entry.step, usage: NO_USAGE, models: [] };
      steps.set(entry.step, latest);
      startTimes.set(entry.step, Date.parse(entry.at));
    } else if (entry.type === 'step-finished') {
      const step = steps.get(entry.step);
      if (step) step.ms = Math.max(Date.parse(entry.at) - (startTimes.get(entry.step) ?? 0), 0);
    } else if (entry.type === 'prompted' && entry.turn) {
      // A turn that was edited has the key `STEP@NUMBER`.
      workers.set(entry.conversation, steps.get(entry.turn.replace(/@\d+$/, '')));
    } else if (entry.type === 'replied') {
      for (const { id } of entry.message.calls) conversationsOfCalls.set(id, entry.conversation);
    } else if (entry.type === 'child-started') {
      workers.set(entry.child, workers.get(conversationsOfCalls.get(entry.call) ?? ''));
    }
    const spent = spendingIn(entry);
    if (!spent) continue;
    const own = workers.get('child' in entry ? entry.child : 'conversation' in entry ? entry.conversation : '');
    // A summary that a person asks for is a step without a turn.
    const step = own && own.ms === undefined ? own : latest;
    if (!step) continue;
    step.usage = addUsage(step.usage, spent.usage);
    if (!step.models.includes(spent.model)) step.models.push(spent.model);
  }
  return [...steps.values()];
}

import { type Entry, spendingIn } from './events.ts';
import { addUsage, NO_USAGE, type Usage } from './messages.ts';

export interface StepRecord {
  step: string;
  /** From its last start to its finish. Absent while it is unfinished. */
  ms?: number;
  usage: Usage;
  models: string[];
}

/** The time and the tokens that each step of a run has taken. */
export function stepsOf(entries: readonly Entry[]): StepRecord[] {
  const steps = new Map<string, StepRecord>();
  let current: StepRecord | undefined;
  let startedAt = 0;
  for (const entry of entries) {
    const spent = spendingIn(entry);
    if (entry.type === 'step-started') {
      current = steps.get(entry.step) ?? { step: entry.step, usage: NO_USAGE, models: [] };
      steps.set(entry.step, current);
      startedAt = Date.parse(entry.at);
    } else if (current && spent) {
      current.usage = addUsage(current.usage, spent.usage);
      if (!current.models.includes(spent.model)) current.models.push(spent.model);
    } else if (current && entry.type === 'step-finished') current.ms = Math.max(Date.parse(entry.at) - startedAt, 0);
  }
  return [...steps.values()];
}

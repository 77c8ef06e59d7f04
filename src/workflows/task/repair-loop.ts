// The one loop in which any workflow takes an agent's work to its delivery, or to a person.
import { clip } from '../../core/clip.ts';
import { fill } from '../../core/template.ts';
import { type Cause, type Concern, decide, type Rounds } from '../../verify/policy.ts';
import provePrompt from '../prompts/prove.md?raw';
import checksPrompt from '../prompts/repair-checks.md?raw';
import failuresPrompt from '../prompts/repair-failures.md?raw';
import reviewPrompt from '../prompts/repair-review.md?raw';
import suspicionPrompt from '../prompts/repair-suspicion.md?raw';

/** A workflow's side of the loop. The last three give how the work ends, or nothing to have it judged again. */
export interface Repairable<End> {
  rounds: Rounds;
  /** Lists what keeps the work from being delivered as it is now, the most serious first. */
  concerns(): Promise<Concern[]>;
  /** Gives the agent a turn, as the step of that name. */
  sendBack(step: 'repair' | 'prove', concern: Concern): Promise<void>;
  ask(concerns: Concern[]): Promise<End | undefined>;
  escalate(concern: Concern): Promise<End | undefined>;
  deliver(): Promise<End | undefined>;
}

export async function repairLoop<End>(work: Repairable<End>): Promise<End> {
  for (;;) {
    const end = await takeNextAction(work);
    if (end !== undefined) return end;
  }
}

async function takeNextAction<End>(work: Repairable<End>): Promise<End | undefined> {
  const decision = decide(await work.concerns(), work.rounds);
  switch (decision.action) {
    case 'deliver':
      return work.deliver();
    case 'ask':
      return work.ask(decision.concerns);
    case 'escalate':
      return work.escalate(decision.concern);
    case 'repair':
    case 'prove':
      work.rounds[decision.round] = (work.rounds[decision.round] ?? 0) + 1;
      await work.sendBack(decision.action, decision.concern);
      return undefined;
  }
}

const PROMPTS: Partial<Record<Cause, string>> = {
  rejected: reviewPrompt,
  suspect: suspicionPrompt,
  'no-worse': failuresPrompt,
  unproven: provePrompt,
  gaps: provePrompt,
};

/** What an agent is told when it is sent back. */
export const promptFor =
  ({ cause, detail = '' }: Concern) =>
  (room: number): string =>
    fill(PROMPTS[cause] ?? checksPrompt, { problem: clip(detail, room) });

/** Whether an agent may rightly change nothing when it is sent back for this. Its work then stands as it was. */
export const mayBeDeclined = ({ cause }: Concern): boolean => cause !== 'red' && cause !== 'rejected';

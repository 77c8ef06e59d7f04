import type { Gate, State } from '../core/events.ts';
import type { Usage } from '../core/messages.ts';
import type { Status } from '../core/status.ts';
import { namedIn } from '../runs/named.ts';
import type { ProofLevel, Verdict } from '../verify/receipt.ts';
import { attentionOf } from './phased.ts';
import { resultOf } from './result.ts';

/** A run as a list shows it. */
export interface RunSummary {
  id: string;
  workflow: string;
  title: string;
  folder: string | undefined;
  state: State;
  reason: string | undefined;
  gate: Pick<Gate, 'id' | 'kind' | 'title'> | undefined;
  verdict: Verdict | undefined;
  proof: ProofLevel | undefined;
  /** Set where it goes no further without a person. */
  attention: 'problem' | 'decision' | undefined;
  /** Whether it is a task with a name and a worktree. */
  isNamed: boolean;
  usage: Usage;
  createdAt: string;
  updatedAt: string;
}

export function summaryOf(status: Status): RunSummary {
  const { id, title, state, reason, gate, usage, created, updatedAt } = status;
  const { receipt, patch, applied } = resultOf(status);
  const canBeApplied = created.workflow === 'ticket' && state === 'done' && patch && !applied;
  return {
    id,
    workflow: created.workflow,
    title,
    folder: (created.input as { folder?: string } | undefined)?.folder,
    state,
    reason,
    gate: gate && { id: gate.id, kind: gate.kind, title: gate.title },
    verdict: receipt?.verdict,
    proof: receipt?.proof?.level,
    attention: canBeApplied ? 'decision' : attentionOf(status),
    isNamed: namedIn(status) !== undefined,
    usage,
    createdAt: created.at,
    updatedAt,
  };
}

import type { Gate, State, StopCause } from '../core/events.ts';
import type { Usage } from '../core/messages.ts';
import { attentionOf, type Row } from '../core/status.ts';
import { namedIn } from '../runs/named.ts';
import type { ProofLevel, Receipt, Verdict } from '../verify/receipt.ts';

/** A run as a list shows it. */
export interface RunSummary {
  id: string;
  workflow: string;
  title: string;
  folder: string | undefined;
  state: State;
  cause: StopCause | undefined;
  reason: string | undefined;
  gate: Pick<Gate, 'id' | 'kind' | 'title'> | undefined;
  verdict: Verdict | undefined;
  proof: ProofLevel | undefined;
  /** Set where it goes no further without a person. */
  attention: 'problem' | 'decision' | undefined;
  isDiscarded: boolean;
  /** Whether it is a task with a name and a worktree. */
  isNamed: boolean;
  usage: Usage;
  createdAt: string;
  updatedAt: string;
}

export function summaryOf(row: Row): RunSummary {
  const { id, title, state, cause, reason, gate, usage, created, updatedAt, isDiscarded = false } = row;
  const receipt = row.result?.receipt as Receipt | undefined;
  return {
    id,
    workflow: created.workflow,
    title,
    folder: (created.input as { folder?: string } | undefined)?.folder,
    state,
    cause,
    reason,
    gate: gate && { id: gate.id, kind: gate.kind, title: gate.title },
    verdict: receipt?.verdict,
    proof: receipt?.proof?.level,
    attention: attentionOf(row),
    isDiscarded,
    isNamed: namedIn(row) !== undefined,
    usage,
    createdAt: created.at,
    updatedAt,
  };
}

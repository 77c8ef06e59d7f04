import type { ReactNode } from 'react';
import { standingOf, toneOfReceipt } from '../../src/views/receipt.ts';
import type { RunSummary } from '../../src/views/summary.ts';
import type { State } from '../../src/views/types.ts';
import type { IconName } from '../ui/icon.tsx';
import { Badge, type Tone } from '../ui/surfaces.tsx';
import { sentence } from '../wording.ts';

/** `done` is not green: only a green receipt is. */
export const STATES: Record<State, { tone: Tone; icon: IconName }> = {
  queued: { tone: 'plain', icon: 'clock' },
  running: { tone: 'accent', icon: 'spinner' },
  waiting: { tone: 'warn', icon: 'bell' },
  paused: { tone: 'warn', icon: 'pause' },
  escalated: { tone: 'warn', icon: 'alert' },
  failed: { tone: 'bad', icon: 'alert' },
  done: { tone: 'plain', icon: 'check' },
  cancelled: { tone: 'plain', icon: 'close' },
};

type Standing = Pick<RunSummary, 'state' | 'attention' | 'isDiscarded'>;

/** A gate may be a problem, or only a chat that is open for the next message. */
export function markOf({ state, attention, isDiscarded }: Standing): { tone: Tone; icon: IconName; label: string } {
  if (isDiscarded) return { tone: 'plain', icon: 'trash', label: 'Discarded' };
  if (state === 'waiting' && !attention) return { tone: 'plain', icon: 'chat', label: 'Open' };
  if (state === 'waiting' && attention === 'problem') return { tone: 'bad', icon: 'alert', label: 'Needs attention' };
  return { ...STATES[state], label: sentence(state) };
}

export function StateBadge({ run }: { run: Standing }): ReactNode {
  const { label, ...mark } = markOf(run);
  return <Badge {...mark}>{label}</Badge>;
}

export function ReceiptBadge({
  run: { verdict, proof: level },
}: {
  run: Pick<RunSummary, 'verdict' | 'proof'>;
}): ReactNode {
  if (!verdict) return null;
  const standing = { verdict, proof: level && { level } };
  return (
    <Badge tone={toneOfReceipt(standing)} icon="receipt">
      {standingOf(standing)}
    </Badge>
  );
}

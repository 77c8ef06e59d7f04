import { workshop } from '../agents/workshop.tsx';
import { review } from '../review/review.tsx';
import { spec } from '../studio/spec-run.tsx';
import { phased } from '../task/phased.tsx';
import { sentence } from '../wording.ts';
import { chat } from './chat.tsx';
import type { Kind } from './kind.ts';
import { subagent } from './subagent.tsx';
import { ticket } from './ticket.tsx';

/** By workflow. One that is not listed still gets a page. */
const KINDS: Record<string, Kind> = {
  chat,
  delivery: ticket,
  hook: { label: 'Stop hook', icon: 'receipt', home: 'Receipt' },
  phased,
  review,
  spec,
  subagent,
  ticket,
  workshop,
};

export const kindOf = (workflow: string): Kind => KINDS[workflow] ?? { label: sentence(workflow), icon: 'task' };

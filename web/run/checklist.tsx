import type { ReactNode } from 'react';
import type { ChecklistItem } from '../../src/views/checklist.ts';
import { Icon } from '../ui/icon.tsx';
import './checklist.css';

const STATES = { done: 'Done', current: 'Under way', waiting: 'To do' };

export function Checklist({ items }: { items: ChecklistItem[] }): ReactNode {
  const done = items.filter(({ state }) => state === 'done');
  return (
    <section className="checklist" aria-label="Plan">
      <p className="small muted">
        <strong>Plan</strong> · {done.length} of {items.length} done
      </p>
      <ol>
        {items.map(({ text, state, line }) => (
          <li key={line} data-state={state}>
            <span className="checklist-mark">{state === 'done' && <Icon name="check" />}</span>
            <span className="unseen">{STATES[state]}: </span>
            {text}
          </li>
        ))}
      </ol>
    </section>
  );
}

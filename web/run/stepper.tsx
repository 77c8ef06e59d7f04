import type { ReactNode } from 'react';
import type { State } from '../../src/views/types.ts';
import { Icon } from '../ui/icon.tsx';
import { STATES } from './badges.tsx';
import './stepper.css';

export interface Phase {
  label: string;
  state: 'done' | 'current' | 'ahead' | 'skipped';
}

/** The current phase takes its mark from the run's state. */
export function Stepper({ phases, state }: { phases: Phase[]; state: State }): ReactNode {
  return (
    <ol className="stepper" aria-label="Phases">
      {phases.map(({ label, state: progress }) => (
        <li
          key={label}
          data-progress={progress}
          data-tone={STATES[state].tone}
          aria-current={progress === 'current' ? 'step' : undefined}
        >
          <span className="stepper-mark">
            {progress === 'done' && <Icon name="check" label="done" />}
            {progress === 'skipped' && <Icon name="minus" label="skipped" />}
            {progress === 'current' && state === 'running' && <Icon name="spinner" />}
          </span>
          <span className="stepper-label">{label}</span>
        </li>
      ))}
    </ol>
  );
}

import type { ReactNode } from 'react';
import type { RunView } from '../../src/shells/server/api.ts';
import { stepName } from '../../src/views/transcript.ts';
import { useSome } from '../ui/fold.tsx';
import { Card, Empty } from '../ui/surfaces.tsx';
import { cost, duration, sentence, tokens } from '../wording.ts';
import './timeline.css';

const STEPS_AT_FIRST = 200;

/** Each step's bar begins where the one before it ended, so time spent waiting for a person is left out. */
export function Timeline({ view: { steps, usage, state } }: { view: RunView }): ReactNode {
  let total = 0;
  const placed = steps.map((step) => {
    total += step.ms ?? 0;
    return { ...step, from: total - (step.ms ?? 0) };
  });
  const [shown, more] = useSome(placed, STEPS_AT_FIRST, 'step');
  const share = (ms: number): string => `${(100 * ms) / (total || 1)}%`;
  if (steps.length === 0) {
    return (
      <Empty icon="clock" title="No step has begun">
        Each step will show here with its time, tokens and cost.
      </Empty>
    );
  }
  return (
    <Card title="Time and cost of each step" icon="clock" flush>
      <table className="table timeline">
        <thead>
          <tr>
            <th>Step</th>
            <th className="timeline-track">
              <span className="unseen">Share of the time</span>
            </th>
            <th className="number">Time</th>
            <th className="number">Tokens</th>
            <th className="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ step, ms, from, usage, models }) => (
            <tr key={step}>
              <th scope="row">
                {sentence(stepName(step))} <span className="small muted">{models.join(', ')}</span>
              </th>
              <td className="timeline-track">
                <div
                  data-tone={models.length > 0 ? 'accent' : 'plain'}
                  style={{ marginLeft: share(from), width: share(ms ?? 0) }}
                />
              </td>
              <td className="number">
                {ms === undefined ? (state === 'running' ? 'now' : 'unfinished') : duration(ms)}
              </td>
              <td className="number">{tokens(usage)}</td>
              <td className="number">{cost(usage)}</td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">In all</th>
            <td className="timeline-track" />
            <td className="number">{duration(total)}</td>
            <td className="number">{tokens(usage) || 0}</td>
            <td className="number">{cost(usage) || '$0'}</td>
          </tr>
        </tfoot>
      </table>
      {more}
    </Card>
  );
}

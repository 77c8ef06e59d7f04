import type { ReactNode } from 'react';
import type { SWRResponse } from 'swr';
import { Link } from 'wouter';
import type { RunSummary } from '../../src/views/summary.ts';
import { type ApiError, api, useQuery } from '../api.ts';
import { useSome } from '../ui/fold.tsx';
import { Icon } from '../ui/icon.tsx';
import { ago, folderName } from '../wording.ts';
import { ReceiptBadge, StateBadge } from './badges.tsx';
import { kindOf } from './kinds.ts';
import './run-list.css';

const RUNS_AT_FIRST = 100;

/** Every run of every shell, newest first. */
export const useRuns = (): SWRResponse<RunSummary[], ApiError> =>
  useQuery(['runs'], () => api.journals.$get(), { poll: true });

export function RunList({ runs }: { runs: RunSummary[] }): ReactNode {
  const [shown, more] = useSome(runs, RUNS_AT_FIRST, 'run');
  return (
    <div className="panel">
      <ul className="rows">
        {shown.map((run) => (
          <li key={run.id}>
            <Row run={run} />
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

function Row({ run }: { run: RunSummary }): ReactNode {
  const { id, title, workflow, folder, reason, attention, updatedAt } = run;
  const { label, icon } = kindOf(workflow);
  const why = attention && (reason ?? 'Its patch is ready to apply');
  return (
    <Link href={`/runs/${id}`} className="run-row">
      <Icon name={icon} />
      <span className="run-row-words">
        <strong className="clipped">{title || 'Untitled'}</strong>
        <span className="clipped small muted">
          {[label, folder && folderName(folder), why].filter(Boolean).join(' · ')}
        </span>
      </span>
      <span className="row">
        <ReceiptBadge run={run} />
        <StateBadge run={run} />
        <time className="small muted" dateTime={updatedAt}>
          {ago(updatedAt)}
        </time>
      </span>
    </Link>
  );
}

import type { InferRequestType } from 'hono/client';
import { type ReactNode, useState } from 'react';
import type { SWRResponse } from 'swr';
import { Link } from 'wouter';
import type { RunSummary } from '../../src/views/summary.ts';
import { type ApiError, api, useQuery } from '../api.ts';
import { usePreference } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Loading } from '../ui/surfaces.tsx';
import { ago, folderName, wholeDate } from '../wording.ts';
import { ReceiptBadge, StateBadge } from './badges.tsx';
import { kindOf } from './kinds.ts';
import { reasonOf } from './reason.ts';
import './run-list.css';

const PAGE_SIZE = 100;

export type RunFilter = InferRequestType<typeof api.journals.$get>['query'];

export const WAITING: RunFilter = { needsPerson: 'true', order: 'last-active' };

/** The first page of the runs that fit a filter, from any shell. */
export const useRuns = (query: RunFilter): SWRResponse<RunSummary[], ApiError> =>
  useQuery(['runs', query], () => api.journals.$get({ query }), { poll: true, keep: true });

/** The runs that fit a filter, a page more at each click. `children` are shown where there are none. */
export function RunList({ filter, children }: { filter: RunFilter; children?: ReactNode }): ReactNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const { data: runs, error } = useRuns({ ...filter, limit: String(limit + 1) });
  // The rows of an earlier filter must not stand in for one that was refused.
  if (!runs || error?.status) return <Loading error={error} />;
  if (runs.length === 0) return children;
  return (
    <div className="panel">
      <ul className="rows">
        {runs.slice(0, limit).map((run) => (
          <li key={run.id}>
            <Row run={run} />
          </li>
        ))}
      </ul>
      {runs.length > limit && (
        <div className="more">
          <Button look="quiet" onClick={() => setLimit(limit + PAGE_SIZE)}>
            Show more
          </Button>
        </div>
      )}
    </div>
  );
}

function Row({ run }: { run: RunSummary }): ReactNode {
  const { id, title, workflow, folder, attention, updatedAt } = run;
  const { label, icon } = kindOf(workflow);
  const [wholeDates] = usePreference('whole dates', '');
  const why = attention && (run.state === 'done' ? 'Its patch is ready to apply' : reasonOf(run));
  // A workshop belongs to no project.
  const project = folder && workflow !== 'workshop' && folderName(folder);
  return (
    <Link href={`/runs/${id}`} className="run-row">
      <Icon name={icon} />
      <span className="run-row-words">
        <strong className="clipped">{title || 'Untitled'}</strong>
        <span className="clipped small muted">{[label, project, why].filter(Boolean).join(' · ')}</span>
      </span>
      <span className="row">
        <ReceiptBadge run={run} />
        <StateBadge run={run} />
        <time
          className="small muted"
          dateTime={updatedAt}
          title={`Begun ${wholeDate(run.createdAt)}, last active ${wholeDate(updatedAt)}`}
        >
          {wholeDates ? wholeDate(updatedAt) : ago(updatedAt)}
        </time>
      </span>
    </Link>
  );
}

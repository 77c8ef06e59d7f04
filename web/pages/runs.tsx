import type { ReactNode } from 'react';
import { RunFilters, useRunFilter } from '../run/run-filters.tsx';
import { RunList, WAITING } from '../run/run-list.tsx';
import { Empty, Page } from '../ui/surfaces.tsx';

export function AllRuns(): ReactNode {
  const { filter, isNarrowed } = useRunFilter();
  return (
    <Page title="All runs" lead="From this page, the terminal and the daemon.">
      <RunFilters />
      <RunList filter={filter}>
        <Empty icon="list" title={isNarrowed ? 'No run matches' : 'No runs yet'}>
          {isNarrowed ? (
            'The search looks for each word in titles, folders, states and ids. Try fewer words or filters.'
          ) : (
            <>
              Start a task in a project, or run <code>belay run "a task"</code> in a terminal.
            </>
          )}
        </Empty>
      </RunList>
    </Page>
  );
}

export function Waiting(): ReactNode {
  return (
    <Page title="Waiting for me" lead="Everything that goes no further without you, in every project.">
      <RunList filter={WAITING}>
        <Empty icon="check" title="Nothing waits for you">
          Questions, approvals, paused work and finished patches gather here.
        </Empty>
      </RunList>
    </Page>
  );
}

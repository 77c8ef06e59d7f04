import { type ReactNode, useState } from 'react';
import { RunList, WAITING } from '../run/run-list.tsx';
import { Empty, Page } from '../ui/surfaces.tsx';
import '../ui/form.css';

export function AllRuns(): ReactNode {
  const [search, setSearch] = useState('');
  const box = (
    <input
      className="control"
      type="search"
      aria-label="Search runs"
      placeholder="Search"
      value={search}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
  return (
    <Page title="All runs" lead="From this page, the terminal and the daemon, newest first." actions={box}>
      <RunList filter={{ search }}>
        <Empty icon="list" title={search ? 'No run matches' : 'No runs yet'}>
          {search ? (
            'The search looks at titles, folders, states and ids.'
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

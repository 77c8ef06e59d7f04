import type { ReactNode } from 'react';
import { NewPlace } from '../project/moved.tsx';
import { useProject } from '../project/project.tsx';
import { RunList, useRuns } from '../run/run-list.tsx';
import { NewTask } from '../task/new-task.tsx';
import { NewTicket } from '../task/new-ticket.tsx';
import { Page } from '../ui/surfaces.tsx';

export function Workspace(): ReactNode {
  const { name, folder, missing } = useProject();
  const runs = useRuns({ folder, limit: '1' }).data ?? [];
  return (
    <Page
      title={`What shall we do in ${name}?`}
      lead="Belay works in a copy or a worktree. Your checkout stays as it is until you say so."
    >
      {missing ? (
        <NewPlace />
      ) : (
        <>
          <NewTicket />
          <section className="stack-tight">
            <h2 className="muted">Or work step by step, on a branch of its own</h2>
            <NewTask />
          </section>
        </>
      )}
      {runs.length > 0 && (
        <section className="stack-tight">
          <h2 className="muted">Earlier in this project</h2>
          <RunList filter={{ folder }} />
        </section>
      )}
    </Page>
  );
}

import type { ReactNode } from 'react';
import { useProject } from '../project/project.tsx';
import { RunList, useRuns } from '../run/run-list.tsx';
import { NewTask } from '../task/new-task.tsx';
import { Notice, Page } from '../ui/surfaces.tsx';

export function Workspace(): ReactNode {
  const { name, folder, missing } = useProject();
  const runs = useRuns({ folder, limit: '1' }).data ?? [];
  return (
    <Page
      title={`What shall we do in ${name}?`}
      lead="A task has a worktree and a branch of its own. Your checkout stays as it is."
    >
      {missing ? (
        <Notice tone="bad">The folder {folder} is gone. Restore it, or remove the project.</Notice>
      ) : (
        <NewTask />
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

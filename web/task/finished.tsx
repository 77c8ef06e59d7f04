import type { ReactNode } from 'react';
import type { RunView } from '../../src/shells/server/api.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Button, LinkButton } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Card, Problem } from '../ui/surfaces.tsx';
import { counted } from '../wording.ts';

export function Finished({ view: { id, task, named } }: { view: RunView }): ReactNode {
  const { run, busy, error } = useAction();
  const { commits = [], pullRequest } = task ?? {};
  return (
    <Card title={pullRequest ? 'Ready to hand off' : 'Finished'} icon="check">
      {commits.length > 0 ? (
        <>
          <p>
            The task's branch has {counted(commits.length, 'commit')}, and nothing was pushed. To take the work into
            your checkout:
          </p>
          <Code text={`git merge ${named?.branch}`} />
        </>
      ) : (
        <p>Its result is saved. Nothing was committed.</p>
      )}
      <Problem error={error} />
      <div className="row">
        <LinkButton look="primary" href={`/runs/${id}/reports`}>
          {pullRequest ? 'Read the pull request description' : 'Read the reports'}
        </LinkButton>
        <Button disabled={busy} onClick={() => run(() => resultOf(api.tasks[':id'].reopen.$post({ param: { id } })))}>
          Choose another step
        </Button>
      </div>
    </Card>
  );
}

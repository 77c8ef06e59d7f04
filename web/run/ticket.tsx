import type { ReactNode } from 'react';
import { stepName } from '../../src/views/transcript.ts';
import type { TaskResult } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { TaskModel } from '../task/model-picker.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { Card, Notice, Problem } from '../ui/surfaces.tsx';
import { Changes, hasApplied } from './changes.tsx';
import { Controls, DiscardButton } from './controls.tsx';
import type { Kind } from './kind.ts';
import type { Phase } from './stepper.tsx';
import type { FollowedRun } from './use-run.ts';

const PHASES: [label: string, steps: string[]][] = [
  ['Prepare', ['comment', 'fetch', 'snapshot', 'diagnose', 'propose-checks', 'try-checks', 'provision']],
  ['Plan', ['plan']],
  ['Implement', ['implement', 'repair', 'prove', 'revise', 'note']],
  ['Verify', ['verify']],
  ['Review', ['review']],
  ['Deliver', ['deliver', 'apply', 'commit', 'push', 'propose', 'invite']],
];

function phases({ view }: FollowedRun): Phase[] {
  const places = view.steps.map(({ step }) => PHASES.findIndex(([, steps]) => steps.includes(stepName(step))));
  const current = view.state === 'done' ? PHASES.length : (places.findLast((place) => place >= 0) ?? 0);
  return PHASES.map(([label], place) => ({
    label,
    state: place < current ? 'done' : place === current ? 'current' : 'ahead',
  }));
}

const READY = { title: 'The patch is ready', icon: 'bell', tone: 'warn' } as const;
const DISCARDED = { title: 'You discarded this patch', icon: 'trash' } as const;

function Delivery({ run: { view, entries } }: { run: FollowedRun }): ReactNode {
  const { id, folder } = view;
  const { patch, applied, conflicts, pullRequest }: TaskResult = view.result ?? {};
  const { run, busy, error } = useAction();
  if (view.state !== 'done' || !patch) return null;
  if (pullRequest) {
    return (
      <Card title="The pull request is ready" icon="bell">
        <a href={pullRequest} target="_blank" rel="noreferrer">
          {pullRequest}
        </a>
      </Card>
    );
  }
  if (applied) return <Notice>The patch is applied to {folder}.</Notice>;
  const { isDiscarded } = view;
  const onto = conflicts?.[0]?.branch;
  const apply = (): Promise<unknown> =>
    resultOf(api.journals[':id'].apply.$post({ param: { id }, json: { tree: patch.to, onto } }));
  return (
    <Card {...(isDiscarded ? DISCARDED : READY)}>
      <p>
        This patch is not in <code>{folder}</code>
        {isDiscarded ? ', and no longer waits for you. You can still apply it.' : ' yet.'}
        {hasApplied(entries) && ' It builds on the one that you applied.'}
      </p>
      {conflicts && (
        <Notice tone="bad">
          {['The patch conflicts with the folder:', ...conflicts.map(({ path, cause }) => `${path}: ${cause}`)].join(
            '\n',
          )}
        </Notice>
      )}
      <Problem error={error} />
      <div className="row">
        <Button look={isDiscarded ? 'plain' : 'primary'} disabled={busy} onClick={() => run(apply)}>
          {onto ? `Apply to ${onto} all the same` : 'Apply to the folder'}
        </Button>
        <LinkButton href={`/runs/${id}/changes`}>See the changes</LinkButton>
        <DiscardButton view={view} />
      </div>
    </Card>
  );
}

export const ticket: Kind = {
  label: 'Ticket',
  icon: 'task',
  phases,
  tabs: { Changes },
  Next: ({ run }) => (
    <>
      <Delivery run={run} />
      <Controls run={run} placeholder="Ask for a change">
        {run.view.workflow === 'ticket' && run.view.state === 'paused' && <TaskModel view={run.view} />}
      </Controls>
    </>
  ),
};

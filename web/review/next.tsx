import type { ReactNode } from 'react';
import { unfinishedTurn } from '../../src/views/review.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Composer } from '../run/composer.tsx';
import { Halted, StopButton } from '../run/controls.tsx';
import { GateCard } from '../run/gate.tsx';
import type { FollowedRun } from '../run/use-run.ts';
import { TaskModel } from '../task/model-picker.tsx';
import { Stopped } from '../task/stopped.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { Card, Problem } from '../ui/surfaces.tsx';
import { ReviewAgain } from './again.tsx';
import { askLater } from './use-review.ts';

/** What a person can do with a review as it stands. */
export function Next({ run }: { run: FollowedRun }): ReactNode {
  const { view } = run;
  const { id, gate, state, named, steps } = view;
  if (state === 'cancelled') return null;
  if (state === 'done' || state === 'escalated') return <Finished run={run} />;
  if (state === 'running') {
    return (
      <Composer
        draft={`message ${id}`}
        placeholder="Ask the reviewers. They answer next"
        onSend={(text) => askLater(id, text)}
      >
        <StopButton run={run} />
      </Composer>
    );
  }
  if (gate) {
    const detail = (
      <div className="row">
        <p className="grow">
          A question goes to each reviewer. A new focus has them review again, and adds to the findings.
        </p>
        <ReviewAgain run={run} />
      </div>
    );
    return (
      <GateCard key={gate.id} id={id} gate={gate} detail={gate.kind === 'review' ? detail : undefined}>
        {named && <TaskModel view={view} />}
      </GateCard>
    );
  }
  if (!named) return <Halted view={view} />;

  const step = unfinishedTurn(steps);
  return <Stopped run={run} unfinished={step ? { step, by: 'model' } : undefined} />;
}

function Finished({ run: followed }: { run: FollowedRun }): ReactNode {
  const { id, reason } = followed.view;
  const { run, busy, error } = useAction();
  return (
    <Card
      title={reason ? 'The review gave no verdict' : 'The review is saved'}
      icon={reason ? 'alert' : 'check'}
      tone={reason ? 'warn' : 'plain'}
    >
      {reason && <p className="as-typed">{reason}</p>}
      <p>
        {reason
          ? 'Without a verdict, a lack of findings means nothing. Review it again, perhaps with another model.'
          : 'Reopen it to ask about its findings, to post them or to check links.'}
      </p>
      <Problem error={error} />
      <div className="row">
        <LinkButton href={`/runs/${id}/reports`}>Read the reports</LinkButton>
        <Button disabled={busy} onClick={() => run(() => resultOf(api.tasks[':id'].reopen.$post({ param: { id } })))}>
          Reopen
        </Button>
        <ReviewAgain run={followed} />
        {reason && followed.view.named && <TaskModel view={followed.view} />}
      </div>
    </Card>
  );
}

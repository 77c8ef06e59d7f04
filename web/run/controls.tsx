// What a person can do to a run of any workflow.
import { type ReactNode, useState } from 'react';
import type { RunView } from '../../src/shells/server/api.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Card, Problem, withCommands } from '../ui/surfaces.tsx';
import { STATES } from './badges.tsx';
import { Composer } from './composer.tsx';
import { GateCard } from './gate.tsx';
import { reasonOf } from './reason.ts';
import { type FollowedRun, isAtModel } from './use-run.ts';

const journal = api.journals[':id'];

const DISCARDED = { title: 'You discarded this task. A message takes it up again', icon: 'trash' } as const;

/** Why a run is not moving, where that is no gate and no outcome. `children` take the place of Resume. */
export function Halted({ view, children }: { view: RunView; children?: ReactNode }): ReactNode {
  const { id, state, cause, result } = view;
  const { run, busy, error } = useAction();
  const titles = { queued: 'Not under way', paused: 'Paused', escalated: 'This needs you', failed: 'Failed' };
  if (!(state in titles)) return null;
  return (
    <Card {...(view.isDiscarded ? DISCARDED : { title: titles[state as keyof typeof titles], ...STATES[state] })}>
      <p className="as-typed">{withCommands(reasonOf(view) || 'No process has taken it up yet.')}</p>
      <Problem error={error} />
      {children ??
        (!(state === 'escalated' && result) && (
          <div className="row">
            <Button
              look="primary"
              icon="play"
              disabled={busy}
              onClick={() => run(() => resultOf(journal.resume.$post({ param: { id } })))}
            >
              {cause === 'imported' ? 'Continue from saved step' : 'Resume'}
            </Button>
          </div>
        ))}
      {view.canDiscard && (
        <div className="row">
          <DiscardButton view={view} />
        </div>
      )}
    </Card>
  );
}

/** It asks nothing first, since the work stays and can still be applied. */
export function DiscardButton({ view: { id, canDiscard } }: { view: RunView }): ReactNode {
  const { run, busy, error } = useAction();
  if (!canDiscard) return null;
  return (
    <>
      <Button
        icon="trash"
        disabled={busy}
        onClick={() => run(() => resultOf(journal.discard.$post({ param: { id } })))}
      >
        Discard
      </Button>
      <Problem error={error} />
    </>
  );
}

export function StopButton({ run: followed }: { run: FollowedRun }): ReactNode {
  const { view } = followed;
  const { run, busy } = useAction();
  if (view.state !== 'running') return null;
  return (
    <Button
      icon="stop"
      disabled={busy}
      onClick={() => run(() => resultOf(journal.stop.$post({ param: { id: view.id } })))}
    >
      {busy ? 'Stopping…' : isAtModel(followed) ? 'Stop model' : 'Stop checks'}
    </Button>
  );
}

export function CancelButton({ view: { id, state } }: { view: RunView }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  if (state === 'done' || state === 'cancelled') return null;
  const cancel = (): Promise<unknown> => resultOf(journal.cancel.$post({ param: { id } }));
  return (
    <>
      <Button look="quiet" onClick={() => setAsking(true)}>
        Cancel run
      </Button>
      {isAsking && (
        <Confirm title="Cancel this run?" action="Cancel it" danger onConfirm={cancel} onClose={() => setAsking(false)}>
          <p>It cannot go on afterwards. Its conversation and its changes so far stay readable.</p>
        </Confirm>
      )}
    </>
  );
}

/** The gate, or else why the run has stopped and a box for a message, with `children` beside Send. */
export function Controls({
  run,
  placeholder,
  children,
}: {
  run: FollowedRun;
  placeholder: string;
  children?: ReactNode;
}): ReactNode {
  const { id, gate, state } = run.view;
  if (gate) return <GateCard key={gate.id} id={id} gate={gate} />;
  if (state === 'cancelled') return null;
  const send = (text: string): Promise<unknown> => resultOf(journal.message.$post({ param: { id }, json: { text } }));
  return (
    <>
      <Halted view={run.view} />
      <Composer draft={`message ${id}`} placeholder={placeholder} onSend={send}>
        {children}
        <StopButton run={run} />
      </Composer>
    </>
  );
}

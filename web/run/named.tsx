// What every task with a name and a worktree has, whatever its workflow.
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { api, resultOf } from '../api.ts';
import { ExportButton } from '../handoff/export.tsx';
import { Button, CopyButton } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Input } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import type { Part } from './kind.ts';

const task = api.tasks[':id'];

export const TaskFacts: Part = ({
  run: {
    view: { named },
  },
}) =>
  named && (
    <>
      <span title={`${named.branch}, from ${named.base.ref} at ${named.base.commit}`}>
        <Icon name="branch" /> <span className="clipped">{named.branch}</span>
      </span>
      <span title={named.worktree} className="run-path">
        <Icon name="folder" /> <span className="clipped">{named.worktree}</span>
        <CopyButton text={named.worktree} label="Copy the worktree's path" />
      </span>
    </>
  );

export const TaskActions: Part = ({ run: { view } }) => {
  const { id, named } = view;
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState<'afresh' | 'delete'>();
  const close = (): void => setAsking(undefined);
  const afresh = async (): Promise<void> =>
    navigate(`/runs/${(await resultOf(task.afresh.$post({ param: { id } }))).id}`);
  if (!named) return null;
  return (
    <span className="row">
      <Button look="quiet" icon="refresh" aria-label="Start a fresh attempt" onClick={() => setAsking('afresh')} />
      <ExportButton task={view} />
      <Button look="quiet" icon="trash" aria-label="Delete task" onClick={() => setAsking('delete')} />
      {asking === 'delete' && <DeleteTask id={id} name={named.name} onClose={close} />}
      {asking === 'afresh' && (
        <Confirm title="Start a fresh attempt?" action="Start afresh" onConfirm={afresh} onClose={close}>
          <p>
            A new task gets this one's request and model as they are now, and a new worktree from {named.base.ref} as it
            was, at <code>{named.base.commit.slice(0, 10)}</code>. This one stays as it is.
          </p>
        </Confirm>
      )}
    </span>
  );
};

export function DeleteTask({ id, name, onClose }: { id: string; name: string; onClose(): void }): ReactNode {
  const [location, navigate] = useLocation();
  const [typed, setTyped] = useState('');
  async function remove(): Promise<void> {
    await resultOf(task.$delete({ param: { id }, json: { name: typed } }));
    if (location.startsWith(`/runs/${id}`)) navigate('/', { replace: true });
  }
  return (
    <Confirm
      title={`Delete “${name}”?`}
      action="Delete for good"
      danger
      disabled={typed.trim() !== name}
      onConfirm={remove}
      onClose={onClose}
    >
      <p>
        Its conversation, reports, branch and worktree go, with any work that is not committed. Your checkout stays.
      </p>
      <Input label="Type the task's name" value={typed} onChange={setTyped} autoComplete="off" />
    </Confirm>
  );
}

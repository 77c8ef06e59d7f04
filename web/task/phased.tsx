import type { ReactNode } from 'react';
import type { RunView } from '../../src/shells/server/api.ts';
import { useAnswer } from '../run/answer.ts';
import { Changes } from '../run/changes.tsx';
import { Composer } from '../run/composer.tsx';
import { StopButton } from '../run/controls.tsx';
import { GateCard } from '../run/gate.tsx';
import type { Kind } from '../run/kind.ts';
import type { FollowedRun } from '../run/use-run.ts';
import { Finished } from './finished.tsx';
import { TaskModel } from './model-picker.tsx';
import { OpenFindings } from './open-findings.tsx';
import { Reports } from './reports.tsx';
import { Stopped } from './stopped.tsx';

export const phased: Kind = {
  label: 'Task',
  icon: 'task',
  phases: ({ view: { task } }) => (task && task.phases.length > 1 ? task.phases : []),
  tabs: { Changes, Reports },
  Next,
};

function Next({ run }: { run: FollowedRun }): ReactNode {
  const { view } = run;
  const { id, gate, state, attention } = view;
  const { isOpen, answer } = useAnswer(id, gate);
  if (state === 'cancelled') return null;
  if (state === 'done') return <Finished view={view} />;
  // One box serves while the model works and once it waits, so that typing goes on undisturbed.
  if (state === 'running' || (gate && isOnlyTalk(gate))) {
    const send = (text: string): Promise<void> => answer('send', text);
    const placeholder =
      gate?.kind === 'interview' ? 'Answer the interviewer' : gate ? 'Send a message' : 'Draft your next message';
    return (
      <Composer draft={`message ${id}`} placeholder={placeholder} onSend={send} disabled={!isOpen}>
        <TaskModel view={view} />
        <StopButton run={run} />
      </Composer>
    );
  }
  if (!gate) return <Stopped run={run} />;
  const detail =
    gate.kind === 'findings' ? <OpenFindings id={id} gate={gate} findings={view.task?.findings ?? []} /> : undefined;
  return (
    <GateCard key={gate.id} id={id} gate={gate} tone={attention === 'problem' ? 'bad' : 'warn'} detail={detail}>
      <TaskModel view={view} />
    </GateCard>
  );
}

const isOnlyTalk = ({ choices, detail }: NonNullable<RunView['gate']>): boolean => choices.join() === 'send' && !detail;

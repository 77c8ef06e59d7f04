// The guided chat that adds or edits an agent.
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import type { Agent, ModelPick, WorkshopResult } from '../../src/views/types.ts';
import { api, resultOf, useAction, useQuery } from '../api.ts';
import { useAnswer } from '../run/answer.ts';
import { Composer } from '../run/composer.tsx';
import { Halted, StopButton } from '../run/controls.tsx';
import type { Kind } from '../run/kind.ts';
import type { FollowedRun } from '../run/use-run.ts';
import { useDraft } from '../stored.ts';
import { ModelPicker, TaskModel } from '../task/model-picker.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { TextArea } from '../ui/form.tsx';
import { Card, Problem } from '../ui/surfaces.tsx';
import { useCatalogue } from './catalogue.ts';
import { RepositoryChoice } from './choices.tsx';
import { Profile } from './profile.tsx';

export function StartWorkshop({ agent, onClose }: { agent?: Agent; onClose(): void }): ReactNode {
  const [, navigate] = useLocation();
  const [text, setText] = useDraft(`workshop ${agent?.id}`);
  const [pick, setPick] = useState<ModelPick>({});
  const offers = useQuery(['models'], () => api.agents.models.$get(), { once: true });
  async function start(): Promise<void> {
    const { id } = await resultOf(api.agents.workshops.$post({ json: { text, agent: agent?.id, pick } }));
    setText(undefined);
    navigate(`/runs/${id}`);
  }
  return (
    <Confirm
      title={agent ? `Edit ${agent.name}` : 'Add an agent'}
      action="Start the chat"
      disabled={!text.trim()}
      onConfirm={start}
      onClose={onClose}
    >
      <TextArea
        label={agent ? 'What should change?' : 'What help do you need?'}
        hint="The builder proposes the expertise. Nothing is written until you save it."
        value={text}
        onChange={setText}
      />
      <ModelPicker label="Model for this reply" offers={offers} value={pick} onChange={setPick} />
    </Confirm>
  );
}

export const workshop: Kind = { label: 'Agent workshop', icon: 'people', Facts: () => null, Next };

function Next({ run: followed }: { run: FollowedRun }): ReactNode {
  const { view } = followed;
  const { id, gate, state } = view;
  const { agent } = (view.result ?? {}) as Partial<WorkshopResult>;
  const catalogue = useCatalogue().data;
  const { run, busy, error } = useAction();
  const { isOpen, answer } = useAnswer(id, gate);
  const send = (text: string): Promise<unknown> =>
    isOpen ? answer('revise', text) : resultOf(api.journals[':id'].message.$post({ param: { id }, json: { text } }));
  if (state === 'cancelled') return null;
  return (
    <>
      {agent && gate && (
        <Card title={gate.title} icon="bell" tone="warn">
          <Profile agent={agent} />
          {catalogue && !catalogue.repository && <RepositoryChoice repository={undefined} />}
          <Problem error={error} />
          <div className="row">
            <Button
              look="primary"
              disabled={busy || !isOpen || !catalogue?.repository}
              onClick={() => run(() => answer('save'))}
            >
              Save to repository
            </Button>
          </div>
        </Card>
      )}
      {agent && state === 'done' && (
        <Card
          title={`Saved ${agent.name}`}
          icon="check"
          actions={<LinkButton href={`/agents/${agent.id}`}>View agent</LinkButton>}
        >
          <p className="as-typed">
            <code>agents/{agent.id}.json</code> is a change in the working tree of {agent.repository}. Commit it to
            share it.
          </p>
        </Card>
      )}
      <Halted view={view} />
      <Composer draft={`message ${id}`} placeholder="Answer, or ask for a change" onSend={send}>
        <TaskModel view={view} />
        <StopButton run={followed} />
      </Composer>
    </>
  );
}

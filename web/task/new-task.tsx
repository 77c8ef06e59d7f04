import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { nameFor } from '../../src/views/names.ts';
import type { TaskForm } from '../../src/views/types.ts';
import { api, resultOf, useAction, useQuery } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { NewReview } from '../review/new-review.tsx';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Checkbox, Form, Input, Select, TextArea } from '../ui/form.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import { Problem } from '../ui/surfaces.tsx';
import { ModelPicker, useProjectOffers } from './model-picker.tsx';
import './new-task.css';

type Draft = Required<Omit<TaskForm, 'behaviours' | 'kind' | 'name'>> & {
  name: string;
  behaviours: string;
  kind: TaskForm['kind'] | 'review';
};

const TASK_KINDS: Record<Draft['kind'], { label: string; icon: IconName; about: string; question: string }> = {
  feature: {
    label: 'Plan a feature or fix',
    icon: 'task',
    about: 'From an interview to reviewed code',
    question: 'What should change?',
  },
  tests: {
    label: 'Write tests',
    icon: 'flask',
    about: 'Show a fault, or cover what works',
    question: 'What should be tested?',
  },
  review: {
    label: 'Review a change',
    icon: 'eye',
    about: 'Findings for a pull request or a branch',
    question: 'Branch, commit or pull request URL',
  },
  explore: {
    label: 'Explore',
    icon: 'compass',
    about: 'Findings and options, and no edits',
    question: 'What do you want to find out?',
  },
  chat: {
    label: 'General chat',
    icon: 'chat',
    about: 'Ask anything about the code',
    question: 'What is on your mind?',
  },
};

const BLANK: Draft = {
  kind: 'feature',
  task: '',
  name: '',
  base: '',
  pace: 'phased',
  walkthrough: false,
  expect: 'failing',
  behaviours: '',
  pick: {},
};

export function NewTask(): ReactNode {
  const { id } = useProject();
  const [, navigate] = useLocation();
  const [saved, save] = useDraft(`new task ${id}`, '{}');
  const draft: Draft = { ...BLANK, ...JSON.parse(saved) };
  const set = (change: Partial<Draft>): void => save(JSON.stringify({ ...draft, ...change }));
  const { data: bases } = useQuery(['bases', id], () => api.projects[':id'].bases.$get({ param: { id } }));
  const offers = useProjectOffers(id);
  const { run, busy, error } = useAction();

  async function start(kind: TaskForm['kind']): Promise<void> {
    const behaviours = draft.kind === 'tests' ? draft.behaviours.split('\n').filter((line) => line.trim()) : [];
    const json = {
      ...draft,
      kind,
      behaviours,
      name: draft.name.trim() || undefined,
      base: draft.base.trim() || 'HEAD',
    };
    const task = await resultOf(api.projects[':id'].tasks.$post({ param: { id }, json }));
    save(undefined);
    navigate(`/runs/${task.id}`);
  }

  const { kind } = draft;
  return (
    <div className="stack">
      <fieldset className="task-kinds">
        <legend className="unseen">Kind of task</legend>
        {Object.entries(TASK_KINDS).map(([kind, { label, icon, about }]) => (
          <label key={kind}>
            <input
              type="radio"
              name="kind"
              checked={draft.kind === kind}
              onChange={() => set({ kind: kind as Draft['kind'] })}
            />
            <Icon name={icon} />
            <strong>{label}</strong>
            <span className="small muted">{about}</span>
          </label>
        ))}
      </fieldset>
      <datalist id="bases">
        {bases?.map((base) => (
          <option key={base} value={base} />
        ))}
      </datalist>
      {kind === 'review' ? (
        <NewReview question={TASK_KINDS.review.question} />
      ) : (
        <Form className="panel card-body stack" onSubmit={() => busy || run(() => start(kind))}>
          <TextArea label={TASK_KINDS[kind].question} required value={draft.task} onChange={(task) => set({ task })} />
          <div className="fields">
            <Input
              label="Name"
              placeholder={draft.task.trim() ? nameFor(draft.task) : 'Its first words'}
              maxLength={64}
              value={draft.name}
              onChange={(name) => set({ name })}
            />
            <Input
              label="Base branch, tag or commit"
              placeholder="HEAD"
              list="bases"
              autoCapitalize="off"
              value={draft.base}
              onChange={(base) => set({ base })}
            />
          </div>
          <Options draft={draft} set={set} />
          <Problem error={error} />
          <div className="row">
            <ModelPicker
              label="Model for this reply"
              offers={offers}
              value={draft.pick ?? {}}
              onChange={(pick) => set({ pick })}
            />
            <Button type="submit" look="primary" disabled={busy}>
              {busy ? 'Starting…' : 'Start'}
            </Button>
          </div>
        </Form>
      )}
    </div>
  );
}

function Options({ draft, set }: { draft: Draft; set(change: Partial<Draft>): void }): ReactNode {
  if (draft.kind === 'tests') {
    return (
      <>
        <Select
          label="The tests should"
          value={draft.expect}
          onChange={(expect) => set({ expect: expect as Draft['expect'] })}
        >
          <option value="failing">Fail: they show a fault, or what is not built yet</option>
          <option value="passing">Pass: they cover what already works</option>
        </Select>
        <TextArea
          label="Behaviours to test, one on each line"
          value={draft.behaviours}
          onChange={(behaviours) => set({ behaviours })}
        />
      </>
    );
  }
  if (draft.kind !== 'feature') return null;
  return (
    <div className="stack-tight">
      <Checkbox
        label="Run on between phases."
        hint="It still stops at every approval."
        checked={draft.pace === 'full'}
        onChange={(on) => set({ pace: on ? 'full' : 'phased' })}
      />
      <Checkbox
        label="Require a walkthrough."
        hint="You answer questions on the code before the handoff."
        checked={draft.walkthrough}
        onChange={(walkthrough) => set({ walkthrough })}
      />
    </div>
  );
}

import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { ModelPick } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Form, TextArea } from '../ui/form.tsx';
import { Problem } from '../ui/surfaces.tsx';
import { ModelPicker, useProjectOffers } from './model-picker.tsx';

/** What `belay run` does: a task goes straight to a patch with its receipt. */
export function NewTicket(): ReactNode {
  const { id } = useProject();
  const [, navigate] = useLocation();
  const [task, setTask] = useDraft(`new ticket ${id}`);
  const [picked, setPicked] = useDraft(`new ticket's model ${id}`, '{}');
  const pick: ModelPick = JSON.parse(picked);
  const offers = useProjectOffers(id);
  const { run, busy, error } = useAction();
  async function start(): Promise<void> {
    const ticket = await resultOf(api.projects[':id'].tickets.$post({ param: { id }, json: { task, pick } }));
    setTask(undefined);
    navigate(`/runs/${ticket.id}`);
  }
  return (
    <Form className="panel card-body stack" onSubmit={() => busy || run(start)}>
      <TextArea
        label="Describe a change, and get a proven patch"
        placeholder="Fix the paging bug in the list of orders"
        hint="There is no interview. Belay plans, implements, checks and reviews it in a copy, and you decide whether to apply it."
        required
        value={task}
        onChange={setTask}
      />
      <Problem error={error} />
      <div className="row">
        <ModelPicker
          label="Model for the patch"
          offers={offers}
          value={pick}
          onChange={(next) => setPicked(JSON.stringify(next))}
        />
        <Button type="submit" look="primary" disabled={busy}>
          {busy ? 'Starting…' : 'Make a patch'}
        </Button>
      </div>
    </Form>
  );
}

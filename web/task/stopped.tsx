import { type ReactNode, useMemo, useState } from 'react';
import type { TaskView } from '../../src/views/phased.ts';
import { Transcript } from '../../src/views/transcript.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Halted } from '../run/controls.tsx';
import type { FollowedRun } from '../run/use-run.ts';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Form, TextArea } from '../ui/form.tsx';
import { Problem } from '../ui/surfaces.tsx';
import { TaskModel } from './model-picker.tsx';

const task = api.tasks[':id'];
const CHECKS = /^(provision|baseline|adopt-checks|verify)#/;

interface StoppedProps {
  run: FollowedRun;
  /** Default: that of a phased task. */
  unfinished?: TaskView['unfinished'];
}

/** The ways on from a step that was stopped, failed or lost its process. */
export function Stopped({ run: { view, entries }, unfinished = view.task?.unfinished }: StoppedProps): ReactNode {
  const said = useMemo(() => new Transcript(entries).editable, [entries]);
  const { id, cause, state } = view;
  const [isEditing, setEditing] = useState(false);
  const [text, setText] = useDraft(`edit ${id} ${unfinished?.step}`, said);
  const { run, busy, error } = useAction();
  const param = { id };
  const wasCutOff = cause === 'owner-died' || state === 'queued' || !unfinished;
  const atModel = unfinished?.by === 'model';

  if (cause === 'imported') return <Halted view={view} />;
  if (isEditing) {
    const edit = (): Promise<void> =>
      resultOf(task.edit.$post({ param, json: { text } })).then(() => setText(undefined));
    return (
      <Halted view={view}>
        <Form className="stack gate-answer" onSubmit={() => run(edit)}>
          <TextArea
            label="Your message"
            hint="The stopped attempt is taken back, with any changes that it made."
            required
            autoFocus
            value={text}
            onChange={setText}
          />
          <Problem error={error} />
          <div className="row">
            <Button type="submit" look="primary" disabled={busy}>
              Send instead
            </Button>
            <Button onClick={() => setEditing(false)}>Back</Button>
            <TaskModel view={view} />
          </div>
        </Form>
      </Halted>
    );
  }
  return (
    <Halted view={view}>
      <Problem error={error} />
      <div className="row gate-answer">
        <Button
          look="primary"
          disabled={busy}
          onClick={() => run(() => resultOf(api.journals[':id'].resume.$post({ param })))}
        >
          {wasCutOff ? 'Resume' : atModel ? 'Retry unchanged' : CHECKS.test(unfinished.step) ? 'Recheck' : 'Try again'}
        </Button>
        {atModel && <Button onClick={() => setEditing(true)}>Edit previous message</Button>}
        {atModel && !wasCutOff && cause !== 'interrupted' && (
          <Button disabled={busy} onClick={() => run(() => resultOf(task['check-and-resume'].$post({ param })))}>
            Check backends and resume
          </Button>
        )}
        <TaskModel view={view} />
      </div>
    </Halted>
  );
}

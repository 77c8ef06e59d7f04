import { type ReactNode, useState } from 'react';
import type { RunSummary } from '../../src/views/summary.ts';
import { api, resultOf, useAction } from '../api.ts';
import { download } from '../download.ts';
import { useProject, useProjects } from '../project/project.tsx';
import { useRuns } from '../run/run-list.tsx';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { useSome } from '../ui/fold.tsx';
import { Checkbox } from '../ui/form.tsx';
import { Card, Problem } from '../ui/surfaces.tsx';

const TASKS_AT_FIRST = 30;

const CONTENTS =
  'The file has the project memory, and each task with its conversations, commits and uncommitted edits. ' +
  'Known secrets, local paths and backend settings stay here, and so does your own copy of the work.';

async function save({ id: project, name }: { id: string; name: string }, tasks: string[]): Promise<void> {
  const { text } = await resultOf(api.handoffs[':project'].export.$post({ param: { project }, json: { tasks } }));
  download(`${name}.handoff.json`, text);
}

export function ExportCard(): ReactNode {
  const project = useProject();
  const tasks = useRuns({ folder: project.folder, isNamed: 'true', limit: '1000' }).data ?? [];
  const [shown, more] = useSome(tasks, TASKS_AT_FIRST, 'task');
  const [chosen, setChosen] = useState<string[]>([]);
  const { run, busy, error } = useAction();
  return (
    <Card title="Export handoff" icon="download">
      <p className="muted">{CONTENTS} Choose up to 30 tasks, or none for the memory alone.</p>
      {shown.map(({ id, title, state }) => (
        <Checkbox
          key={id}
          label={title}
          hint={state}
          checked={chosen.includes(id)}
          onChange={(isOn) => setChosen(isOn ? [...chosen, id] : chosen.filter((each) => each !== id))}
        />
      ))}
      {more}
      <Problem error={error} />
      <div className="row">
        <Button disabled={busy} onClick={() => run(() => save(project, chosen))}>
          {busy ? 'Exporting…' : 'Download handoff'}
        </Button>
      </div>
    </Card>
  );
}

/** For one task, on its own page. */
export function ExportButton({ task }: { task: RunSummary }): ReactNode {
  const project = useProjects().data?.find(({ folder }) => folder === task.folder);
  const [isAsking, setAsking] = useState(false);
  if (!project) return null;
  return (
    <>
      <Button look="quiet" icon="download" aria-label="Export handoff" onClick={() => setAsking(true)} />
      {isAsking && (
        <Confirm
          title={`Export “${task.title}”?`}
          action="Download handoff"
          onConfirm={() => save(project, [task.id])}
          onClose={() => setAsking(false)}
        >
          <p>{CONTENTS}</p>
        </Confirm>
      )}
    </>
  );
}

import { type ReactNode, useRef, useState } from 'react';
import { Link } from 'wouter';
import { describeMemory, type Preview, remarksOn } from '../../src/views/handoff-preview.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { Button } from '../ui/button.tsx';
import { Card, Notice, Problem, withCommands } from '../ui/surfaces.tsx';
import { ago, counted } from '../wording.ts';

export function ImportCard(): ReactNode {
  const param = { project: useProject().id };
  const picker = useRef<HTMLInputElement>(null);
  /** The file goes once it is imported. */
  const [{ file, preview }, setState] = useState<{ file?: File; preview?: Preview }>({});
  const { run, busy, error } = useAction();
  const send = (action: 'preview' | 'import', body: File): Promise<Preview> =>
    resultOf(api.handoffs[':project'][action].$post({ param }, { init: { body } }));

  function choose(input: HTMLInputElement): void {
    const [chosen] = input.files ?? [];
    input.value = '';
    setState({});
    if (chosen) void run(async () => setState({ file: chosen, preview: await send('preview', chosen) }));
  }

  return (
    <Card title="Import handoff" icon="upload">
      <p className="muted">
        Each task arrives paused, in a new worktree. Nothing is overwritten, and no model or check runs.
      </p>
      <input
        ref={picker}
        type="file"
        accept=".json,application/json"
        aria-label="Handoff file"
        hidden
        onChange={({ target }) => choose(target)}
      />
      {preview && <Contents preview={preview} />}
      {preview && !file && (
        <Notice tone="accent">Imported. Open a task, look it over, and continue from its saved step.</Notice>
      )}
      <Problem error={error} />
      <div className="row">
        {file && (
          <Button
            look="primary"
            disabled={busy || preview?.tasks.some(({ lacksBase }) => lacksBase)}
            onClick={() => run(async () => setState({ preview: await send('import', file) }))}
          >
            Import paused work
          </Button>
        )}
        <Button disabled={busy} onClick={() => picker.current?.click()}>
          {busy ? 'Reading…' : 'Choose a file'}
        </Button>
      </div>
    </Card>
  );
}

const Contents = ({ preview: { project, created, tasks, memory } }: { preview: Preview }): ReactNode => (
  <>
    <h3>
      {counted(tasks.length, 'task')} from {project} <span className="small muted">exported {ago(created)}</span>
    </h3>
    {tasks.map((task) => (
      <div key={task.as}>
        <strong>{task.id ? <Link href={`/runs/${task.id}`}>{task.as}</Link> : task.as}</strong>
        {remarksOn(task).map((remark) => (
          <p key={remark} className="small muted as-typed">
            {withCommands(remark)}
          </p>
        ))}
      </div>
    ))}
    <p>{describeMemory(memory)}</p>
  </>
);

import type { ReactNode } from 'react';
import type { MemoryView } from '../../src/shells/server/api.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { useRuns } from '../run/run-list.tsx';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Select } from '../ui/form.tsx';
import { Badge, Card, Notice, Problem } from '../ui/surfaces.tsx';
import { short, useVersion } from './version.ts';

export interface Selection {
  run: string | undefined;
  onSelect(run: string): void;
}

export function TaskSelect({
  label,
  none,
  run = '',
  onSelect,
}: Selection & { label: string; none: string }): ReactNode {
  const { folder } = useProject();
  const named = useRuns({ folder, isNamed: 'true', limit: '1000' }).data ?? [];
  const shown = useRuns({ folder, search: run, limit: '1' }).data?.filter(({ id, isNamed }) => id === run && !isNamed);
  const tasks = [...(shown ?? []), ...named];
  return (
    <Select label={label} value={run} onChange={onSelect}>
      <option value="">{none}</option>
      {tasks.map(({ id, title }) => (
        <option key={id} value={id}>
          {title}
        </option>
      ))}
    </Select>
  );
}

/** The memory as it stands in a role's instructions. */
export function Briefing({ saved, run, onSelect }: Selection & { saved: MemoryView }): ReactNode {
  const pinned = useVersion(run ? { run } : undefined);
  const shown = run ? (pinned.error ? undefined : pinned.data) : saved;
  const param = { project: useProject().id };
  const [unsaved] = useDraft(`memory ${param.project}`);
  const pinning = useAction();
  const pin = (json: { run: string; version: string }): Promise<void> =>
    pinning.run(() => resultOf(api.memory[':project'].pin.$post({ param, json })));
  const current = saved.id;
  return (
    <Card
      title="What agents receive"
      icon="eye"
      actions={
        shown?.id && (
          <Badge>
            {run ? 'Pinned' : 'Current'}: {short(shown.id)}
          </Badge>
        )
      }
    >
      <TaskSelect label="Preview for" none="A new task, against the checkout" run={run} onSelect={onSelect} />
      {run && current && shown && shown.id !== current && (
        <>
          <Notice>This task keeps the version that it has, so your later edits are not in it.</Notice>
          <div className="row">
            <Button disabled={pinning.busy} onClick={() => pin({ run, version: current })}>
              Give it the current version
            </Button>
          </div>
        </>
      )}
      {!run && unsaved && <Notice tone="warn">Your draft is not in this until you save it.</Notice>}
      <Problem error={(run ? pinned.error : undefined) ?? pinning.error} />
      {shown?.briefing ? (
        <Code text={shown.briefing} />
      ) : (
        <p className="muted">Nothing: {run ? 'this task has no memory' : 'the memory is empty'}.</p>
      )}
    </Card>
  );
}

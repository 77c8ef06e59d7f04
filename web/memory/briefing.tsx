import type { ReactNode } from 'react';
import type { MemoryView } from '../../src/shells/server/api.ts';
import { useProject } from '../project/project.tsx';
import { useRuns } from '../run/run-list.tsx';
import { Code } from '../ui/code.tsx';
import { Select } from '../ui/form.tsx';
import { Badge, Card, Problem } from '../ui/surfaces.tsx';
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
  const shown = run ? pinned.data : saved;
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
      <Problem error={pinned.error} />
      {shown?.briefing ? (
        <Code text={shown.briefing} />
      ) : (
        <p className="muted">Nothing: {run ? 'this task has no memory' : 'the memory is empty'}.</p>
      )}
    </Card>
  );
}

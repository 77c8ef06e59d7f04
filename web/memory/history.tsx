import { type ReactNode, useState } from 'react';
import type { ListedVersion } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { Button } from '../ui/button.tsx';
import { useSome } from '../ui/fold.tsx';
import { Badge, Card, Loading, Problem } from '../ui/surfaces.tsx';
import { ago } from '../wording.ts';
import { type Selection, TaskSelect } from './briefing.tsx';
import { Sources } from './sources.tsx';
import { short, useVersion } from './version.ts';
import './history.css';

const VERSIONS_AT_FIRST = 10;

const ORIGINS = { editor: 'edited', chat: 'saved from a chat', handoff: 'came in a handoff' };

interface HistoryProps {
  versions: ListedVersion[];
  current: string | undefined;
  onView(id: string): void;
}

export function History({ versions, current, onView }: HistoryProps): ReactNode {
  const [shown, more] = useSome(versions.toReversed(), VERSIONS_AT_FIRST, 'version');
  return (
    <Card title="Version history" icon="clock" flush>
      <ul className="rows">
        {shown.map(({ id, at, origin, summary }) => (
          <li key={id} className="row version-row">
            <div className="grow">
              <p className="clipped">{summary}</p>
              <p className="small muted">
                {short(id)} · {ORIGINS[origin]} · {ago(at)}
              </p>
            </div>
            {id === current && <Badge tone="accent">Current</Badge>}
            <Button look="quiet" aria-label={`View version ${short(id)}`} onClick={() => onView(id)}>
              View
            </Button>
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}

const bringIntoView = (element: HTMLElement | null): void => void element?.focus();

interface VersionProps extends Selection {
  id: string;
  current: string | undefined;
  onClose(): void;
}

export function Version({ id: version, current, onClose, ...selection }: VersionProps): ReactNode {
  const param = { project: useProject().id };
  const { data: memory, error: unread } = useVersion({ version });
  const { run, busy, error } = useAction();
  const [pinnedTo, setPinnedTo] = useState<string>();
  const task = selection.run;
  const restore = (): Promise<unknown> =>
    resultOf(api.memory[':project'].restore.$post({ param, json: { seen: current, version } }));
  const pin = (id: string): Promise<void> =>
    resultOf(api.memory[':project'].pin.$post({ param, json: { run: id, version } })).then(() => setPinnedTo(id));
  return (
    <div ref={bringIntoView} tabIndex={-1} className="version">
      <Card
        title={`Version ${short(version)}`}
        icon="clock"
        tone="accent"
        actions={<Button look="quiet" icon="close" aria-label="Close this version" onClick={onClose} />}
      >
        {!memory && <Loading error={unread} />}
        {memory && <p className="as-typed">{memory.notes || 'It has no notes.'}</p>}
        {memory && <Sources memory={memory} />}
        <TaskSelect label="Task" none="None selected" {...selection} />
        <Problem error={error} />
        <div className="row">
          <Button disabled={busy || version === current} onClick={() => run(restore)}>
            {version === current ? 'This is current' : 'Make this current'}
          </Button>
          <Button disabled={busy || !task} onClick={() => task && run(() => pin(task))}>
            Use for the selected task
          </Button>
          <span role="status">
            {task && pinnedTo === task && <Badge icon="check">The task has this version now</Badge>}
          </span>
        </div>
      </Card>
    </div>
  );
}

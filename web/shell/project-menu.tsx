import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { RunSummary } from '../../src/views/summary.ts';
import type { ListedProject } from '../../src/views/types.ts';
import { markOf } from '../run/badges.tsx';
import { DeleteTask } from '../run/named.tsx';
import { useRuns } from '../run/run-list.tsx';
import { Button } from '../ui/button.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Icon } from '../ui/icon.tsx';
import './project-menu.css';

const TASKS_AT_FIRST = 30;

/** The tab's project: its pages, which are the `children`, and its saved work. */
export function ProjectMenu({ project, children }: { project: ListedProject; children: ReactNode }): ReactNode {
  const saved = useRuns({ folder: project.folder, isNamed: 'true', limit: '1000' }).data ?? [];
  const [shown, more] = useSome(saved, TASKS_AT_FIRST, 'task');
  const summary = (
    <span className="run-row-words" title={project.folder}>
      <strong className="clipped">{project.name}</strong>
      <span className="clipped small muted">{project.folder}</span>
    </span>
  );
  return (
    <div className="project-menu">
      <Fold className="project-fold" summary={summary} open>
        {children}
        {saved.length > 0 && <h2 className="small muted">Saved work</h2>}
        {shown.map((task) => (
          <Saved key={task.id} task={task} />
        ))}
        {more}
      </Fold>
      <Link href="/projects" className="button button-quiet" aria-label="Switch project" title="Switch project">
        <Icon name="switch" />
      </Link>
    </div>
  );
}

function Saved({ task }: { task: RunSummary }): ReactNode {
  const [location] = useLocation();
  const [isDeleting, setDeleting] = useState(false);
  const { tone, icon, label } = markOf(task);
  const href = `/runs/${task.id}`;
  return (
    <div className="saved">
      <Link
        href={href}
        className="sidebar-link"
        data-tone={tone}
        aria-current={location.startsWith(href) ? 'page' : undefined}
      >
        <Icon name={icon} label={label} />
        <span className="clipped">{task.title}</span>
      </Link>
      <Button look="quiet" icon="close" aria-label={`Delete ${task.title}`} onClick={() => setDeleting(true)} />
      {isDeleting && <DeleteTask id={task.id} name={task.title} onClose={() => setDeleting(false)} />}
    </div>
  );
}

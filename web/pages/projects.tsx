import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { ListedProject } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProjects } from '../project/project.tsx';
import { useRuns, WAITING } from '../run/run-list.tsx';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Form, Input } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, Card, Empty, Loading, Page, Problem } from '../ui/surfaces.tsx';
import './projects.css';

export function Projects(): ReactNode {
  const { data: projects, error } = useProjects();
  return (
    <Page title="Projects" lead="Git checkouts on this computer. Each browser tab keeps to its own.">
      {!projects && <Loading error={error} />}
      {projects?.length === 0 && (
        <Empty icon="folder" title="Add your first project">
          Each task gets a worktree and a branch of its own, so the files in your checkout stay as they are.
        </Empty>
      )}
      {projects && projects.length > 0 && (
        <ul className="panel rows">
          {projects.map((project) => (
            <Row key={project.id} project={project} />
          ))}
        </ul>
      )}
      <AddProject />
    </Page>
  );
}

function Row({ project: { id, name, folder, missing } }: { project: ListedProject }): ReactNode {
  const [isRemoving, setRemoving] = useState(false);
  const waiting = useRuns({ ...WAITING, folder }).data?.length ?? 0;
  const remove = (): Promise<unknown> => resultOf(api.projects[':id'].$delete({ param: { id } }));
  return (
    <li className="project-row">
      <Link href={`/projects/${id}`} className="run-row grow">
        <Icon name="folder" />
        <span className="run-row-words">
          <strong className="clipped">{name}</strong>
          <span className="clipped small muted">{folder}</span>
        </span>
        <span className="row">
          {missing && <Badge tone="bad">Folder is gone</Badge>}
          {waiting > 0 && <Badge tone="warn">{waiting} waiting</Badge>}
        </span>
      </Link>
      <Button look="quiet" icon="close" aria-label={`Remove ${name}`} onClick={() => setRemoving(true)} />
      {isRemoving && (
        <Confirm
          title={`Remove “${name}” from the list?`}
          action="Remove"
          onConfirm={remove}
          onClose={() => setRemoving(false)}
        >
          <p>This only hides it. Its files, tasks, worktrees and settings stay, and come back if you add it again.</p>
        </Confirm>
      )}
    </li>
  );
}

function AddProject(): ReactNode {
  const [, navigate] = useLocation();
  const [path, setPath] = useDraft('project path');
  const { mutate } = useProjects();
  const { run, busy, error } = useAction();
  async function add(): Promise<void> {
    const { id } = await resultOf(api.projects.$post({ json: { path } }));
    await mutate();
    setPath(undefined);
    navigate(`/projects/${id}`);
  }
  return (
    <Card title="Add a project" icon="plus">
      <Form onSubmit={() => run(add)}>
        <Input
          label="Path of the checkout"
          placeholder="~/code/shop"
          required
          spellCheck={false}
          autoCapitalize="off"
          value={path}
          onChange={setPath}
        />
        <Problem error={error} />
        <div className="row">
          <Button type="submit" look="primary" disabled={busy}>
            Add project
          </Button>
        </div>
      </Form>
    </Card>
  );
}

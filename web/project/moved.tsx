// What a project whose checkout is no longer at its path shows.
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { api, resultOf, useAction } from '../api.ts';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Form, Input } from '../ui/form.tsx';
import { Card, Notice, Problem } from '../ui/surfaces.tsx';
import { useProject, useProjects } from './project.tsx';

export function NewPlace(): ReactNode {
  const { id, folder } = useProject();
  const [, navigate] = useLocation();
  const [path, setPath] = useDraft(`new place ${id}`);
  const { mutate } = useProjects();
  const { run, busy, error } = useAction();
  async function move(): Promise<void> {
    const moved = await resultOf(api.projects[':id'].move.$post({ param: { id }, json: { path } }));
    setPath(undefined);
    await mutate((projects = []) => [moved, ...projects.filter((each) => each.id !== moved.id)], { revalidate: false });
    navigate(`/projects/${moved.id}`, { replace: true });
  }
  return (
    <Card title="The checkout was moved or deleted" icon="alert" tone="warn">
      <p className="as-typed">
        It is no longer at <code>{folder}</code>. Give its new place, and its tasks, memory and settings follow it.
      </p>
      <Form onSubmit={() => run(move)}>
        <Input
          label="New path of the checkout"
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
            Use this folder
          </Button>
        </div>
      </Form>
    </Card>
  );
}

/** For a run's page. It shows nothing while the run's project is in its place. */
export function MovedNotice({ folder }: { folder: string | undefined }): ReactNode {
  const project = useProjects().data?.find((each) => each.missing && `${folder}/`.startsWith(`${each.folder}/`));
  return (
    project && (
      <Notice tone="warn">
        The checkout is no longer at {project.folder}. <Link href={`/projects/${project.id}`}>Give its new place</Link>{' '}
        before you go on.
      </Notice>
    )
  );
}

// Each tab has a project of its own: the one of the last page that it showed.
import { createContext, type ReactNode, use, useEffect } from 'react';
import type { SWRResponse } from 'swr';
import type { ListedProject } from '../../src/views/types.ts';
import { type ApiError, api, useQuery } from '../api.ts';
import { useDraft } from '../stored.ts';
import { LinkButton } from '../ui/button.tsx';
import { Empty, Loading, Page } from '../ui/surfaces.tsx';

const Shown = createContext<ListedProject | undefined>(undefined);

export const useProjects = (): SWRResponse<ListedProject[], ApiError> =>
  useQuery(['projects'], () => api.projects.$get(), { poll: true });

/** The project of a page under `/projects/:project`. */
export const useProject = (): ListedProject => use(Shown) as ListedProject;

/** The project in the sidebar. A new tab has one only where there is no other. */
export function useTabProject(): ListedProject | undefined {
  const { data: projects = [] } = useProjects();
  const [id] = useDraft('project');
  return projects.find((project) => project.id === id) ?? (projects.length === 1 ? projects[0] : undefined);
}

/** Makes the project in a folder this tab's, if it is listed. */
export function useProjectAt(folder: string | undefined): void {
  const wanted = useProjects().data?.find((project) => project.folder === folder)?.id;
  const [id, setId] = useDraft('project');
  useEffect(() => {
    if (wanted && wanted !== id) setId(wanted);
  });
}

export function InProject({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const { data: projects, error } = useProjects();
  const project = projects?.find((each) => each.id === id);
  useProjectAt(project?.folder);
  if (project)
    return (
      <Shown key={id} value={project}>
        {children}
      </Shown>
    );
  if (!projects) return <Loading error={error} />;
  return (
    <Page title="No such project">
      <Empty icon="folder" title="It is not in the list" actions={<LinkButton href="/projects">Projects</LinkButton>}>
        If its checkout was moved, it is under Projects at the new place. If it was removed, add the same checkout
        again. Its tasks and settings will be there.
      </Empty>
    </Page>
  );
}

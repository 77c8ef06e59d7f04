import type { SWRResponse } from 'swr';
import type { MemoryView } from '../../src/shells/server/api.ts';
import { type ApiError, api, useQuery } from '../api.ts';
import { useProject } from '../project/project.tsx';

/** A version by its id, or the one that a run has. With neither, it is the empty memory. Its files may change at any time. */
export function useVersion(
  query: { version?: string | undefined; run?: string | undefined } | undefined,
): SWRResponse<MemoryView, ApiError> {
  const { id: project } = useProject();
  const read = () => api.memory[':project'].view.$get({ param: { project }, query: query ?? {} });
  return useQuery(query ? ['memory', project, query] : null, read, { keep: true, poll: true });
}

export const short = (id: string): string => id.slice(0, 8);

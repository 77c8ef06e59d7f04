import type { SWRResponse } from 'swr';
import type { Casting, Catalogue } from '../../src/views/types.ts';
import { type ApiError, api, resultOf, useQuery } from '../api.ts';

const assignments = api.agents.assignments[':project'];

export const useCatalogue = (): SWRResponse<Catalogue, ApiError> => useQuery(['agents'], () => api.agents.$get());

export const useCasting = (project = ''): Casting[] =>
  useQuery(project ? ['assignments', project] : null, () => assignments.$get({ param: { project } })).data ?? [];

export const assign = (project: string, agent: string): Promise<unknown> =>
  resultOf(assignments.$post({ param: { project }, json: { agent } }));

// These shapes are stored format.
import type { Repo } from '../../config/delivery-settings.ts';
import type { Host } from '../../config/host.ts';
import { repositoryFolder } from '../../config/state-folder.ts';
import type { Marker, Thread } from '../../services/github/comments.ts';
import type { Pull } from '../../services/github/pulls.ts';
import type { TaskInput } from '../task/task.ts';

export interface DeliveryInput extends TaskInput, Pick<Repo, 'base' | 'branchPrefix' | 'reviewers'> {
  /** `owner/name`. The one thing that decides where the work is pushed. */
  repository: string;
  issue?: { number: number; label: string; labelling: number } | undefined;
  /** For a run that adds to an earlier one's pull request. `answers` names the reviews, comments and failures in its task. */
  followUp?: { pull: Pull; answers: string[] };
}

export function deliveryInput(host: Host, repo: Repo, task: string, mustPass: string[] = []): DeliveryInput {
  const { name: repository, base, branchPrefix, reviewers } = repo;
  return { task, mustPass, folder: repositoryFolder(host, repository), repository, base, branchPrefix, reviewers };
}

export const markerOf = (run: string, { issue }: DeliveryInput): Marker => ({ run, labelling: issue?.labelling ?? 0 });

/** Where a run's status comment is, if it has one. */
export function threadOf({ repository, issue, followUp }: DeliveryInput): Thread | undefined {
  const number = followUp?.pull.number ?? issue?.number;
  return number === undefined ? undefined : { repository, number };
}

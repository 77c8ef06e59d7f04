// Where a run's task came from, and what it works on. Both are read from the run's row.
import type { Row } from '../core/status.ts';
import type { DeliveryInput } from '../workflows/delivery/input.ts';
import type { ReviewInput } from '../workflows/review/input.ts';

type Input = Partial<DeliveryInput & Pick<ReviewInput, 'pull'>>;

/** Such as `issue #12` or `PR #7`. `prompt` means that a person typed it. */
export function sourceOf({ created: { workflow, input, parent } }: Row): string {
  const { issue, followUp, pull = followUp?.pull } = (input ?? {}) as Input;
  if (pull) return `PR #${pull.number}`;
  if (issue) return `issue #${issue.number}`;
  if (parent) return `run ${parent}`;
  return workflow === 'hook' ? 'hook' : 'prompt';
}

/** A GitHub repository as `owner/name`, or else a folder. A chat that drafts an agent has neither. */
export function targetOf({ created: { workflow, input } }: Row): string | undefined {
  const { repository, folder } = (input ?? {}) as Input;
  return workflow === 'workshop' ? undefined : (repository ?? folder);
}

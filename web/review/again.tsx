import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api, resultOf, useAction } from '../api.ts';
import type { FollowedRun } from '../run/use-run.ts';
import { Button } from '../ui/button.tsx';
import { Problem } from '../ui/surfaces.tsx';

/** Begins a new review of the pull request or branch as it is now. */
export function ReviewAgain({ run: { view } }: { run: FollowedRun }): ReactNode {
  const [, navigate] = useLocation();
  const { run, busy, error } = useAction();
  const again = async (): Promise<void> =>
    navigate(`/runs/${(await resultOf(api.reviews[':id'].again.$post({ param: { id: view.id } }))).id}`);
  return (
    <>
      <Button icon="refresh" disabled={busy} onClick={() => run(again)}>
        Review it again
      </Button>
      <Problem error={error} />
    </>
  );
}

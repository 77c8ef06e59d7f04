import { api, resultOf, useAction } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Problem } from '../ui/surfaces.tsx';
import { Controls } from './controls.tsx';
import type { Kind, Part } from './kind.ts';

/** Checks that take long, or were interrupted, run when the person asks. */
const OfferedChecks: Part = ({ run: { view } }) => {
  const { run, busy, error } = useAction();
  if (!view.result || !('isOffered' in view.result)) return null;
  const verify = (): Promise<unknown> => resultOf(api.journals[':id'].verify.$post({ param: { id: view.id } }));
  return (
    <div className="row">
      <Button icon="receipt" disabled={busy} onClick={() => run(verify)}>
        Run the checks
      </Button>
      <Problem error={error} />
    </div>
  );
};

export const chat: Kind = {
  label: 'Chat',
  icon: 'terminal',
  Next: ({ run }) => (
    <>
      <OfferedChecks run={run} />
      <Controls run={run} placeholder="Go on with this chat" />
    </>
  ),
};

import type { ReactNode } from 'react';
import type { OpenGate } from '../../src/shells/server/api.ts';
import type { TrackedFinding } from '../../src/views/types.ts';
import { useAction } from '../api.ts';
import { useAnswer } from '../run/answer.ts';
import { DismissButton } from '../run/dismiss.tsx';
import { FindingView } from '../run/findings.tsx';
import { Button } from '../ui/button.tsx';
import { Problem } from '../ui/surfaces.tsx';

interface Props {
  id: string;
  gate: OpenGate;
}

/** The findings that a gate asks about, each with its own choices. */
export const OpenFindings = ({ findings, ...rest }: Props & { findings: TrackedFinding[] }): ReactNode => (
  <ul className="panel rows">
    {findings
      .filter(({ state }) => state === 'open')
      .map((finding) => (
        <li key={finding.id}>
          <FindingView finding={finding}>
            <Choices finding={finding} {...rest} />
          </FindingView>
        </li>
      ))}
  </ul>
);

function Choices({ id, gate, finding }: Props & { finding: TrackedFinding }): ReactNode {
  const { run, busy, error } = useAction();
  const { isOpen, answer } = useAnswer(id, gate);
  return (
    <div className="row">
      <Button disabled={busy || !isOpen} onClick={() => run(() => answer(`fix-${finding.id}`))}>
        Fix
      </Button>
      <DismissButton
        title={finding.title}
        hint="It goes into the pull request description."
        disabled={busy || !isOpen}
        onDismiss={(reason) => answer(`dismiss-${finding.id}`, reason)}
      />
      <Problem error={error} />
    </div>
  );
}

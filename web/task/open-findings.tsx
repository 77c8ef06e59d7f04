import { type ReactNode, useState } from 'react';
import type { OpenGate } from '../../src/shells/server/api.ts';
import type { TrackedFinding } from '../../src/views/types.ts';
import { useAction } from '../api.ts';
import { useAnswer } from '../run/answer.ts';
import { FindingView } from '../run/findings.tsx';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { TextArea } from '../ui/form.tsx';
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
  const [explaining, setExplaining] = useState<string>();
  const [reason, setReason] = useState('');
  const { run, busy, error } = useAction();
  const { isOpen, answer } = useAnswer(id, gate);
  return (
    <div className="row">
      {gate.actions
        .filter((action) => action.finding === finding.id)
        .map(({ choice, label, text }) => (
          <Button
            key={choice}
            disabled={busy || !isOpen}
            onClick={() => (text === 'required' ? setExplaining(choice) : run(() => answer(choice)))}
          >
            {label}
          </Button>
        ))}
      <Problem error={error} />
      {explaining && (
        <Confirm
          title={`Dismiss “${finding.title}”?`}
          action="Dismiss it"
          disabled={!reason.trim()}
          onConfirm={() => answer(explaining, reason)}
          onClose={() => setExplaining(undefined)}
        >
          <TextArea
            label="Reason"
            hint="It goes into the pull request description."
            value={reason}
            onChange={setReason}
            required
          />
        </Confirm>
      )}
    </div>
  );
}

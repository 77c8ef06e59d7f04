import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { TextArea } from '../ui/form.tsx';

interface Props {
  title: string;
  /** Says where the reason is kept. */
  hint: string;
  disabled: boolean;
  onDismiss(reason: string): Promise<void>;
}

/** Dismisses a finding, once the person has given a reason. */
export function DismissButton({ title, hint, disabled, onDismiss }: Props): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const [reason, setReason] = useState('');
  return (
    <>
      <Button disabled={disabled} onClick={() => setAsking(true)}>
        Dismiss
      </Button>
      {isAsking && (
        <Confirm
          title={`Dismiss “${title}”?`}
          action="Dismiss it"
          disabled={!reason.trim()}
          onConfirm={() => onDismiss(reason)}
          onClose={() => setAsking(false)}
        >
          <TextArea label="Reason" hint={hint} value={reason} onChange={setReason} required />
        </Confirm>
      )}
    </>
  );
}

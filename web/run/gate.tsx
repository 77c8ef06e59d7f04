import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { OpenGate } from '../../src/shells/server/api.ts';
import type { Action, Gate } from '../../src/views/types.ts';
import { useAction } from '../api.ts';
import { Files } from '../diff/diff.tsx';
import { parseDiff } from '../diff/parse.ts';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Form, submitOnShortcut } from '../ui/form.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Card, Notice, Problem } from '../ui/surfaces.tsx';
import { sentence } from '../wording.ts';
import { useAnswer } from './answer.ts';
import './gate.css';

/** These ask about a command or a file, which Markdown would show as something else. */
const LITERAL = ['tool', 'unconfined'];

export function GateDetail({ gate: { kind, detail, diff } }: { gate: Gate }): ReactNode {
  // Only a ticket's gate has its diff in the detail. Elsewhere that is a model's prose, and must not pass for one.
  const { preface, files } = useMemo(
    () => (kind === 'tests-changed' ? parseDiff(detail) : { preface: detail, files: parseDiff(diff ?? '').files }),
    [kind, detail, diff],
  );
  if (LITERAL.includes(kind)) return <Code text={detail} language={/^@@ -/m.test(detail) ? 'diff' : undefined} />;
  return (
    <>
      {preface && <Markdown text={preface} />}
      {files.length > 0 && <Files files={files} />}
    </>
  );
}

function labelOf(gate: Gate, { choice, label }: Action): string {
  if (gate.kind === 'question') return choice === 'other' ? 'Send my answer' : choice;
  if (choice === 'always') return `Always allow ${gate.always}`;
  return label === choice ? sentence(choice) : label;
}

function placeholderOf({ kind }: Gate, message: Action | undefined): string {
  if (kind === 'walkthrough') return 'Your answer';
  return message ? 'A question, or what to change' : 'A note for the model (optional)';
}

interface GateProps {
  id: string;
  gate: OpenGate;
  tone?: 'warn' | 'bad' | 'plain';
  /** Takes the place of the gate's own detail. */
  detail?: ReactNode;
  /** Shown beside the box. */
  children?: ReactNode;
}

/** The open gate. The keyboard sends only a question or a message; all else takes its button. */
export function GateCard({ id, gate, tone = 'warn', detail, children }: GateProps): ReactNode {
  const [text, setText] = useDraft(`message ${id}`);
  const [wanting, setWanting] = useState<Action>();
  const box = useRef<HTMLTextAreaElement>(null);
  const { run, busy, error } = useAction();
  const { isOpen, answer } = useAnswer(id, gate);
  const isReady = isOpen && !busy;
  const actions = gate.actions.filter(({ finding }) => finding === undefined);
  const message = actions.find(({ tone }) => tone === 'message');
  const primary = gate.kind === 'question' ? undefined : actions[0];

  function choose(action: Action): void {
    const lacksWords = action.text === 'required' && !text.trim();
    setWanting(lacksWords ? action : undefined);
    if (lacksWords) box.current?.focus();
    else if (isReady) void run(() => answer(action.choice, text).then(() => setText(undefined)));
  }

  return (
    <Card title={gate.title} icon={tone === 'bad' ? 'alert' : 'bell'} tone={tone}>
      {detail ?? <GateDetail gate={gate} />}
      <Form className="stack gate-answer" onSubmit={() => message && choose(message)}>
        <div className="row">
          <textarea
            ref={box}
            className="control"
            aria-label="Message"
            placeholder={placeholderOf(gate, message)}
            value={text}
            readOnly={busy}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={submitOnShortcut}
          />
          {children}
        </div>
        {wanting && !text.trim() && <Notice>“{labelOf(gate, wanting)}” needs some words. Write them above.</Notice>}
        <Problem error={error} />
        <div className="row">
          {actions.map((action) => (
            <Button
              key={action.choice}
              look={action.tone === 'danger' ? 'danger' : action === primary ? 'primary' : 'plain'}
              disabled={!isReady}
              onClick={() => choose(action)}
            >
              {labelOf(gate, action)}
            </Button>
          ))}
        </div>
      </Form>
    </Card>
  );
}

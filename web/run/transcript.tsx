import { type ReactNode, useMemo, useState } from 'react';
import { Link } from 'wouter';
import { wordsForChoice } from '../../src/views/names.ts';
import { type Block, blocksOf, keyOfAnswer } from '../../src/views/transcript.ts';
import { SavedNote } from '../memory/saved-note.tsx';
import { Button } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Fold } from '../ui/fold.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { withCommands } from '../ui/surfaces.tsx';
import { sentence } from '../wording.ts';
import { Activity } from './activity.tsx';
import { Checklist } from './checklist.tsx';
import { ReviewCard } from './findings.tsx';
import { GateDetail } from './gate.tsx';
import { ReceiptCard } from './receipt.tsx';
import type { FollowedRun } from './use-run.ts';
import { CHATS, Working } from './working.tsx';
import './transcript.css';

const BLOCKS_AT_FIRST = 80;

export function Transcript({ run }: { run: FollowedRun }): ReactNode {
  const { items, view, draft } = run;
  const blocks = useMemo(() => blocksOf(items, view.state), [items, view.state]);
  const answer = keyOfAnswer(items, blocks);
  const [start, setStart] = useState(Math.max(0, blocks.length - BLOCKS_AT_FIRST));
  return (
    <div className="transcript">
      {start > 0 && (
        <Button look="quiet" onClick={() => setStart(Math.max(0, start - 3 * BLOCKS_AT_FIRST))}>
          Show earlier messages
        </Button>
      )}
      {blocks.slice(start).map((block) => (
        <Shown key={block.key} block={block} run={run} isAnswer={block.key === answer} />
      ))}
      {run.thinking && !draft && <p className="small muted as-typed">{run.thinking}</p>}
      {draft && <Markdown text={draft} />}
      {view.state === 'running' && run.output && <Code text={run.output} />}
      {view.state === 'running' && run.connected && <Working run={run} />}
      {!run.connected && (
        <p className="working muted" role="status">
          The connection is lost. Reconnecting…
        </p>
      )}
    </div>
  );
}

function Shown({ block, run, isAnswer }: { block: Block; run: FollowedRun; isAnswer: boolean }): ReactNode {
  switch (block.kind) {
    case 'said':
      return <Said text={block.text} />;
    case 'step':
      return !CHATS.includes(block.name) && <h2 className="step-heading">{sentence(block.name)}</h2>;
    case 'reply':
      return (
        <article className="reply" data-is-answer={isAnswer || undefined}>
          <p className="small muted">
            <strong>{sentence(block.role)}</strong> · {block.model}
          </p>
          <Markdown text={block.text} />
        </article>
      );
    case 'thinking':
      return (
        <Fold summary="Thought">
          <p className="as-typed muted">{block.text}</p>
        </Fold>
      );
    case 'activity':
      return <Activity calls={block.calls} />;
    case 'checklist':
      return <Checklist items={block.items} />;
    case 'receipt':
      return <ReceiptCard receipt={block.receipt} brief />;
    case 'verdict':
      // A phased task shows each finding again, at its gate.
      return <ReviewCard verdict={block.verdict} role={block.role} folded={Boolean(run.view.named)} />;
    case 'child':
      return (
        <Link href={`/runs/${block.run}`} className="small clipped">
          Subagent: {block.task}
        </Link>
      );
    case 'decision': {
      const { gate, choice } = block;
      const summary = (
        <span>
          {gate.title} {choice && <strong className="decided">{wordsForChoice(gate, choice)}</strong>}
        </span>
      );
      if (!gate.detail && !gate.diff) return <p className="decision muted">{summary}</p>;
      return (
        <Fold summary={summary}>
          <GateDetail gate={gate} />
        </Fold>
      );
    }
    case 'remembered':
      return <SavedNote run={run} text={block.text} version={block.version} />;
    case 'note':
      return <p className="small muted as-typed">{withCommands(block.text)}</p>;
  }
}

export const Said = ({ text }: { text: string }): ReactNode => (
  <p className="said as-typed">
    <span className="unseen">You: </span>
    {text}
  </p>
);

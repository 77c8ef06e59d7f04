import { type ReactNode, useState } from 'react';
import { canBePosted, FROM_EARLIER_PASS, REVIEWER_LABELS } from '../../src/views/review.ts';
import type { Exchange, NumberedFinding } from '../../src/views/types.ts';
import { useAction } from '../api.ts';
import { useAnswer } from '../run/answer.ts';
import { Composer } from '../run/composer.tsx';
import { DismissButton } from '../run/dismiss.tsx';
import { FindingView } from '../run/findings.tsx';
import { Said } from '../run/transcript.tsx';
import type { FollowedRun } from '../run/use-run.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Notice, Problem, withCommands } from '../ui/surfaces.tsx';
import { numbered } from '../wording.ts';
import { askLater, inputOf, useReport } from './use-review.ts';

export function FindingCard({ run, finding }: { run: FollowedRun; finding: NumberedFinding }): ReactNode {
  const { id, gate, state } = run.view;
  const { comment, reviewer, title, isOutsideDiff, isFromEarlierPass } = finding;
  const [isAsking, setAsking] = useState(false);
  const posting = useAction();
  const report = useReport(run);
  const questions = report.questions.filter((each) => each.finding === finding.id);
  const { isOpen: canAnswer, answer } = useAnswer(id, gate);
  const choose = (verb: string, text?: string): Promise<void> => answer(`${verb}-${finding.id}`, text);
  const latest = run.entries.findLast(({ type }) => type === 'answered' || type === 'reopened');
  const isAbout = latest?.type === 'answered' && [`ask-${finding.id}`, `post-${finding.id}`].includes(latest.choice);
  const underWay = state === 'running' && isAbout ? latest : undefined;
  const question = (text: string): Promise<unknown> =>
    canAnswer ? choose('ask', text) : askLater(id, `About finding ${finding.id}, "${title}": ${text}`);
  const isOpen = state === 'running' || Boolean(gate);

  return (
    <article className="panel review-card" aria-label={title}>
      <FindingView finding={finding}>
        <Exchanges questions={questions} />
        {underWay?.text && <Said text={underWay.text} />}
        {underWay && (
          <p className="working muted" role="status">
            <Icon name="spinner" /> {underWay.text ? 'Thinking…' : 'Posting…'}
          </p>
        )}
        {comment?.refusal && !underWay && <Notice tone="bad">{withCommands(comment.refusal)}</Notice>}
        {isFromEarlierPass && <p className="small muted">{FROM_EARLIER_PASS}</p>}
        {isOutsideDiff && <p className="small muted">Outside the pull request's diff, so it cannot be posted.</p>}
        <Problem error={posting.error} />
        <div className="row">
          <span className="review-source small muted">
            Finding {finding.id} · {REVIEWER_LABELS[reviewer]} reviewer
          </span>
          {comment?.url && (
            <a href={comment.url} target="_blank" rel="noreferrer" className="small">
              Posted on GitHub
            </a>
          )}
          {isOpen && (
            <Button look="quiet" icon="chat" aria-expanded={isAsking} onClick={() => setAsking(!isAsking)}>
              Ask about this
            </Button>
          )}
          {isOpen && report.canDismiss && (
            <DismissButton
              title={title}
              hint="It goes into the review's reports."
              disabled={!canAnswer}
              onDismiss={(reason) => choose('dismiss', reason)}
            />
          )}
          {isOpen && inputOf(run).pull && canBePosted(finding) && (
            <Button disabled={!canAnswer || posting.busy} onClick={() => posting.run(() => choose('post'))}>
              Post comment on GitHub
            </Button>
          )}
        </div>
        {isOpen && isAsking && (
          <Composer
            draft={`finding ${id} ${finding.id}`}
            placeholder={`Ask the ${reviewer} reviewer`}
            onSend={(text) => question(text).then(() => setAsking(false))}
          />
        )}
      </FindingView>
    </article>
  );
}

export const Exchanges = ({ questions }: { questions: Exchange[] }): ReactNode =>
  numbered(questions).map(([place, { question, answers }]) => (
    <div key={place} className="stack-tight review-exchange">
      <Said text={question} />
      {answers.map(({ reviewer, text }) => (
        <div key={reviewer}>
          {answers.length > 1 && <strong className="small muted">{REVIEWER_LABELS[reviewer]} reviewer</strong>}
          <Markdown text={text} />
        </div>
      ))}
    </div>
  ));

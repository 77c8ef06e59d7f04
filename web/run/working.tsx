import { type ReactNode, useEffect, useState } from 'react';
import { stepName } from '../../src/views/transcript.ts';
import { Icon } from '../ui/icon.tsx';
import { duration, sentence } from '../wording.ts';
import { type FollowedRun, isAtModel } from './use-run.ts';

/** Steps that need no name on the screen. */
export const CHATS = ['turn', 'chat'];
/** After this long a wait shows its time, and after the second the way out of it. */
const [TIMED_MS, LONG_MS] = [3000, 15_000];

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** What a run is doing, and for how long. `withRetries` is for a page that has no transcript to show those. */
export function Working({ run, withRetries }: { run: FollowedRun; withRetries?: boolean }): ReactNode {
  const { view, entries, items, draft, activity } = run;
  const step = stepName(view.steps.findLast(({ ms }) => ms === undefined)?.step ?? '');
  // A retry is a notice, and does not begin the wait anew.
  const since = entries.findLastIndex(({ type }) => type !== 'notice' && type !== 'message');
  const waited = useNow() - Date.parse(entries[since]?.at ?? view.updatedAt);
  const retries = entries.slice(since + 1).filter((entry) => entry.type === 'notice');
  const call = items.findLast((item) => item.type === 'call');
  const isThinking = isAtModel(run) && call?.state !== 'running';
  const doing = draft ? 'Writing…' : isThinking ? 'Thinking…' : activity || 'Working…';
  const servers = [...new Set(view.models.map(({ backend, url }) => url ?? backend))].join(' or ');
  return (
    <div className="stack-tight">
      {withRetries &&
        retries.map(({ seq, text }) => (
          <p key={seq} className="small muted as-typed">
            {text}
          </p>
        ))}
      <p className="working">
        <Icon name="spinner" />
        {step && !CHATS.includes(step) && <strong>{sentence(step)}</strong>}
        <span className="clipped muted" role="status">
          {view.owner === 'here' ? doing : 'Under way in another process'}
        </span>
        {waited >= TIMED_MS && <span className="muted">{duration(waited).replace(/\.\d/, '')}</span>}
      </p>
      {isThinking && !run.thinking && (waited >= LONG_MS || retries.length > 0) && (
        <p className="small muted">
          {draft ? 'The reply is not finished.' : `No reply has come from ${servers} yet.`} You can go on waiting, or
          press <strong>Stop model</strong> and then try again
          {view.named && ', edit your message or choose another model'}. Nothing is lost.
        </p>
      )}
    </div>
  );
}

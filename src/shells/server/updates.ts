import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Entry } from '../../core/events.ts';
import { type Found, findRun } from '../../core/find.ts';
import type { Served } from './context.ts';
import { type RunView, viewOf } from './view.ts';

export type { BackgroundCommand } from '../../runs/background.ts';

export interface Update {
  /** The number of the last entry sent so far. */
  cursor: number;
  entries: Entry[];
  /** Absent where it is as before. */
  view?: RunView | undefined;
  /** The reply that is being written: the first `keep` characters sent so far, and then `text`. */
  draft: { keep: number; text: string };
  /** The end of what the model has thought for that reply. */
  thinking: string;
  activity: string;
  /** The last lines of the command that is running. */
  output: string;
}

/** Other processes append without telling this one. */
const POLL_MS = 400;
const FRAME_MS = 40;

/** Every entry after `cursor` exactly once, in order, and what changes beside the journal, until `signal` aborts. */
export async function* updatesOf(
  served: Served,
  run: Found,
  cursor: number,
  signal: AbortSignal,
): AsyncGenerator<Update> {
  const { host, runner } = served;
  const { id } = run.status;
  let sent = { cursor, view: '', text: '', thinking: '', activity: '', output: '' };
  for (let found = run; !signal.aborted; found = await findRun(host.store, id, found.entries)) {
    const view = viewOf(served, found);
    const { text = '', thinking = '', activity = '', output = '' } = runner.doing(id) ?? {};
    const now = { cursor: found.entries.length, view: JSON.stringify(view), text, thinking, activity, output };
    if (!isDeepStrictEqual(now, sent)) {
      const keep = text.startsWith(sent.text) ? sent.text.length : 0;
      yield {
        cursor: now.cursor,
        entries: found.entries.slice(sent.cursor),
        view: now.view === sent.view ? undefined : view,
        draft: { keep, text: text.slice(keep) },
        thinking,
        activity,
        output,
      };
      sent = now;
    }
    await once(runner.changes, id, { signal: AbortSignal.timeout(POLL_MS) }).catch(() => {});
    await sleep(FRAME_MS);
  }
}

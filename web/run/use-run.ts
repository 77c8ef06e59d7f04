import { useEffect, useState } from 'react';
import type { RunView, Update } from '../../src/shells/server/api.ts';
import { type Item, Transcript } from '../../src/views/transcript.ts';
import type { Entry } from '../../src/views/types.ts';
import type { ApiError } from '../api.ts';
import { readEvents } from '../events.ts';

export interface FollowedRun {
  view: RunView;
  entries: Entry[];
  /** The transcript of those entries. */
  items: Item[];
  /** The reply that is being written. */
  draft: string;
  /** The end of what the model has thought for that reply. */
  thinking: string;
  activity: string;
  /** The last lines of the command that is running. */
  output: string;
  connected: boolean;
}

const RECONNECT_MS = 1000;

const updated = (
  run: FollowedRun | undefined,
  { entries, view, draft, thinking, activity, output }: Update,
  items: Item[],
): FollowedRun => ({
  view: view ?? (run?.view as RunView),
  entries: run && entries.length === 0 ? run.entries : (run?.entries ?? []).concat(entries),
  items: run && entries.length === 0 ? run.items : items,
  draft: (run?.draft ?? '').slice(0, draft.keep) + draft.text,
  thinking,
  activity,
  output,
  connected: true,
});

/** Follows one run for as long as the component lives. After any break it goes on from its cursor. */
export function useRun(id: string): { run: FollowedRun | undefined; error: ApiError | undefined } {
  const [run, setRun] = useState<FollowedRun>();
  const [error, setError] = useState<ApiError>();

  useEffect(() => {
    const leaving = new AbortController();
    let connection: AbortController | undefined;
    let timer: number | undefined;
    let cursor = 0;
    const transcript = new Transcript();

    function disconnect(): void {
      connection?.abort();
      clearTimeout(timer);
    }

    function receive(update: Update): void {
      cursor = update.cursor;
      for (const entry of update.entries) transcript.receive(entry);
      const items = [...transcript.items];
      setRun((before) => updated(before, update, items));
    }

    async function connect(): Promise<void> {
      disconnect();
      // A browser allows six connections to a server, so a tab that is out of sight gives its own up.
      if (document.hidden && cursor > 0) return;
      connection = new AbortController();
      const { signal } = connection;
      const path = `/journals/${encodeURIComponent(id)}/events?after=${cursor}`;
      const failure = await readEvents(path, signal, receive).catch((failure: ApiError) => failure);
      if (signal.aborted) return;
      setRun((before) => before && { ...before, connected: false });
      if (failure?.status === 400) setError(failure);
      else timer = window.setTimeout(connect, RECONNECT_MS);
    }

    void connect();
    document.addEventListener('visibilitychange', connect, { signal: leaving.signal });
    return () => {
      leaving.abort();
      disconnect();
    };
  }, [id]);

  return { run, error };
}

/** Whether the step under way has a model at work, and not the checks. */
export function isAtModel({ view, entries }: FollowedRun): boolean {
  if (view.task) return view.task.unfinished?.by === 'model';
  // A step that is resumed starts again, and its conversation goes on from the first start.
  const starts = entries.filter((entry) => entry.type === 'step-started');
  const first = starts.find(({ step }) => step === starts.at(-1)?.step);
  return !first || entries.some((entry) => entry.seq > first.seq && 'conversation' in entry);
}

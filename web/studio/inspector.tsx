import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { WireEvent } from '../../src/shells/server/api.ts';
import { readEvents } from '../events.ts';
import type { FollowedRun } from '../run/use-run.ts';
import { Code } from '../ui/code.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Badge, Card } from '../ui/surfaces.tsx';

const EVENTS_AT_FIRST = 200;

/** The stream ends with the run, which a message can reopen. So it is opened anew, from the cursor, at each change. */
function useEvents({ view: { id, state }, connected }: FollowedRun): WireEvent[] {
  const [events, setEvents] = useState<WireEvent[]>([]);
  const cursor = useRef(0);
  useEffect(() => {
    if (!connected) return undefined;
    const leaving = new AbortController();
    readEvents<WireEvent>(`/runs/${id}/events?resume=false&after=${cursor.current}`, leaving.signal, (event) => {
      cursor.current = event.sequence;
      setEvents((before) => [...before, event]);
    }).catch(() => {
      // The run's own stream breaks too, and the page says so.
    });
    return () => leaving.abort();
  }, [id, state, connected]);
  return events;
}

export function Inspector({ run }: { run: FollowedRun }): ReactNode {
  const all = useEvents(run);
  const [rewound, setRewound] = useState<number>();
  const events = all.slice(0, rewound);
  const [shown, more] = useSome(events, EVENTS_AT_FIRST, 'event');
  return (
    <>
      <label className="row replay">
        <strong>Replay</strong>
        <input
          className="grow"
          type="range"
          min={0}
          max={all.length}
          value={events.length}
          onChange={({ target: { valueAsNumber: at } }) => setRewound(at < all.length ? at : undefined)}
        />
        <span className="small muted">
          {events.length} of {all.length} events
        </span>
      </label>
      <Branches events={events} />
      <Card title="Events" icon="list" flush>
        <ol className="rows events">
          {shown.map((event) => (
            <li key={event.id}>
              <Fold summary={<EventLine event={event} />}>
                <Code text={JSON.stringify(event, null, 2)} language="json" />
              </Fold>
            </li>
          ))}
        </ol>
        {more}
      </Card>
    </>
  );
}

const EventLine = ({ event: { sequence, type, payload } }: { event: WireEvent }): ReactNode => (
  <>
    <span className="event-number small">{sequence}</span>
    <code>{type}</code>
    <span className="clipped">{String(payload.summary ?? payload.content ?? payload.delta)}</span>
  </>
);

function Branches({ events }: { events: WireEvent[] }): ReactNode {
  const branches = new Map<string, WireEvent[]>();
  for (const event of events) {
    const id = event.payload.subagentId as string;
    if (event.type === 'subagent.started') branches.set(id, []);
    branches.get(id)?.push(event);
  }
  return (
    <Card title="Parallel branches" icon="branch">
      {branches.size === 0 && <p className="muted">No subagent has begun.</p>}
      {branches.size > 0 && (
        <div className="branches">
          {[...branches].map(([id, own]) => (
            <Branch key={id} events={own} />
          ))}
        </div>
      )}
    </Card>
  );
}

function Branch({ events }: { events: WireEvent[] }): ReactNode {
  const { role, summary, subagentId } = (events[0] as WireEvent).payload;
  const end = events.find(({ type }) => type === 'subagent.completed');
  const calls = events.filter(({ type }) => type === 'tool.completed' || type === 'tool.denied');
  const [shown, more] = useSome(calls, 8, 'call');
  return (
    <section className="stack-tight branch">
      <div className="row">
        <Link href={`/runs/${subagentId}`} className="grow clipped">
          {String(role)}
        </Link>
        <Badge tone={end ? 'plain' : 'accent'}>{end ? String(end.payload.state) : 'unfinished'}</Badge>
      </div>
      <p className="small muted branch-task">{String(summary)}</p>
      {shown.map(({ id, payload }) => (
        <code key={id}>{String(payload.summary)}</code>
      ))}
      {more}
    </section>
  );
}

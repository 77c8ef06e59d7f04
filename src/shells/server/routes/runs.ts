// The four routes of Dynamic Agent Harness, in its wire shapes.
import { Hono, type MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { promptSchema, specSchema } from '../../../config/spec.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
import { answer } from '../../../runs/requests.ts';
import type { Env, Served } from '../context.ts';
import { body } from '../input.ts';
import { findSpecRun, recordOf, reviveSpecRun, type SpecRun, startSpecRun } from '../studio/spec-run.ts';
import { updatesOf } from '../updates.ts';

const HEARTBEAT_MS = 15_000;

const start = z.object({ prompt: promptSchema, spec: specSchema, folder: z.string().trim().min(1).optional() });
const approval = z.object({ approvalId: z.string().regex(/^[\w-]{1,128}$/), decision: z.enum(['allow', 'deny']) });

const onlyJson: MiddlewareHandler = async ({ req }, next) => {
  if (/^application\/json\s*(;|$)/i.test(req.header('content-type') ?? '')) return next();
  throw new HTTPException(415, { message: 'Send the body as application/json.' });
};

export const runs = new Hono<Env>()
  .post('/', onlyJson, body(start), async (c) => {
    const { spec, prompt, folder } = c.req.valid('json');
    const id = await startSpecRun(c.var, spec, prompt, folder);
    return c.json({ data: recordOf(await findSpecRun(c.var, id)) }, 201);
  })

  .get('/:id', async (c) => c.json({ data: recordOf(await reviveSpecRun(c.var, c.req.param('id'))) }))

  .get('/:id/events', async (c) => {
    const run = await (c.req.query('resume') === 'false' ? findSpecRun : reviveSpecRun)(c.var, c.req.param('id'));
    const cursor = c.req.header('last-event-id') ?? c.req.query('after') ?? '0';
    const { length } = run.trace.events;
    if (!/^\d+$/.test(cursor) || Number(cursor) > length) {
      throw new UsageError(`The cursor must be a whole number from 0 to ${length}, the run's last event.`);
    }
    return streamSSE(c, (stream) => replay(c.var, run, Number(cursor), stream));
  })

  .post('/:id/approvals', onlyJson, body(approval), async (c) => {
    const { id } = (await findSpecRun(c.var, c.req.param('id'))).status;
    const { approvalId: gate, decision } = c.req.valid('json');
    await answer(c.var.host, id, { gate, choice: decision === 'allow' ? 'approve' : 'deny' }).catch(
      (error: unknown) => {
        throw error instanceof UsageError ? new HTTPException(409, { message: error.message }) : error;
      },
    );
    await c.var.runner.go(id);
    return c.json({ data: recordOf(await findSpecRun(c.var, id)) });
  });

/** Sends every event after the cursor, and ends with the run. */
async function replay(served: Served, run: SpecRun, cursor: number, stream: SSEStreamingApi): Promise<void> {
  const { trace } = run;
  const left = new AbortController();
  stream.onAbort(() => left.abort());
  const heartbeat = setInterval(() => stream.write(': heartbeat\n\n'), HEARTBEAT_MS);
  try {
    for await (const { entries } of updatesOf(served, run, run.entries.length, left.signal)) {
      for (const event of (await trace.take(entries)).events.slice(cursor)) {
        await stream.writeSSE({ id: String(event.sequence), data: JSON.stringify(event) });
      }
      cursor = trace.events.length;
      if (trace.isOver) break;
    }
  } catch (error) {
    const data = JSON.stringify({ error: served.host.redact(messageOf(error)) });
    await stream.writeSSE({ event: 'harness-error', data });
  } finally {
    clearInterval(heartbeat);
  }
}

// Any run, whichever shell began it.
import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { answerGate, appendTo, findRun, refuseCancelled } from '../../../core/control.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Event } from '../../../core/events.ts';
import { listRuns } from '../../../core/status.ts';
import { diffBetween } from '../../../git/diff.ts';
import { changeOf } from '../../../runs/change.ts';
import { stopWork } from '../../../runs/named.ts';
import { summaryOf } from '../../../views/summary.ts';
import type { Env, Served } from '../context.ts';
import { body, query, words } from '../input.ts';
import { updatesOf } from '../updates.ts';
import { viewOf } from '../view.ts';

const cursor = z.coerce.number<string>().int().min(0);

/** Stores what a person asks, and only then has the run go on. */
async function request({ host, runner }: Served, id: string, event: Event): Promise<{ seq: number }> {
  const { entry } = await appendTo(host.store, id, (status) => {
    refuseCancelled(status);
    return event;
  });
  await runner.go(entry.run);
  return { seq: entry.seq };
}

export const journals = new Hono<Env>()
  .get('/', async (c) => c.json((await listRuns(c.var.host.store)).map(summaryOf)))

  .get('/:id', async (c) => c.json(viewOf(c.var, await findRun(c.var.host.store, c.req.param('id')))))

  .get('/:id/events', query(z.object({ after: cursor.optional() })), async (c) => {
    const run = await findRun(c.var.host.store, c.req.param('id'));
    const after = cursor.safeParse(c.req.header('last-event-id')).data ?? c.req.valid('query').after ?? 0;
    return streamSSE(c, async (stream) => {
      const left = new AbortController();
      stream.onAbort(() => left.abort());
      try {
        for await (const update of updatesOf(c.var, run, after, left.signal)) {
          await stream.writeSSE({ id: String(update.cursor), data: JSON.stringify(update) });
        }
      } catch (error) {
        // The run was deleted, which the browser learns when it connects again.
        if (!(error instanceof UsageError)) throw error;
      }
    });
  })

  .get('/:id/diff', async (c) => {
    const { host } = c.var;
    const change = await changeOf(host, await findRun(host.store, c.req.param('id')));
    return c.json({ diff: change ? await diffBetween(change.trees, change.from, change.to) : '' });
  })

  .post('/:id/answer', body(z.object({ gate: z.string(), choice: z.string(), text: words.optional() })), async (c) => {
    const { host, runner } = c.var;
    const { text, ...answer } = c.req.valid('json');
    await answerGate(host.store, c.req.param('id'), { ...answer, text: text && host.redact(text) });
    await runner.go(c.req.param('id'));
    return c.json({});
  })

  .post('/:id/message', body(z.object({ text: words })), async (c) => {
    const text = c.var.host.redact(c.req.valid('json').text);
    return c.json(await request(c.var, c.req.param('id'), { type: 'message', text }));
  })

  .post('/:id/apply', body(z.object({ tree: z.hex(), onto: z.string().optional() })), async (c) =>
    c.json(await request(c.var, c.req.param('id'), { type: 'approved', ...c.req.valid('json') })),
  )

  .post('/:id/resume', async (c) => {
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  })

  .post('/:id/stop', async (c) => {
    await stopWork(c.var.host, c.req.param('id'));
    return c.json({});
  })

  .post('/:id/cancel', async (c) => {
    await appendTo(c.var.host.store, c.req.param('id'), ({ id, state }) => {
      if (state === 'done') throw new UsageError(`Run ${id} is done, so there is nothing to cancel.`);
      return { type: 'cancel' };
    });
    return c.json({});
  });

// Any run, whichever shell began it.
import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { UsageError } from '../../../core/errors.ts';
import { findRun, listRuns } from '../../../core/find.ts';
import { settingsIn } from '../../../execution/settings.ts';
import { diffBetween } from '../../../git/diff.ts';
import { approvePatch } from '../../../runs/apply.ts';
import {
  endBackground,
  endedInBackground,
  listBackground,
  openBackground,
  stopBackground,
} from '../../../runs/background.ts';
import { changeOf } from '../../../runs/change.ts';
import { hasWorkLeft, requireReady } from '../../../runs/drive.ts';
import { acceptOffer, answer, cancel, discard, sendMessage, stopWork } from '../../../runs/requests.ts';
import { summaryOf } from '../../../views/summary.ts';
import type { Env } from '../context.ts';
import { body, query, words } from '../input.ts';
import { updatesOf } from '../updates.ts';
import { viewOf } from '../view.ts';

const cursor = z.coerce.number<string>().int().min(0);

const flag = z
  .literal('true')
  .transform(() => true)
  .optional();
const listing = z.object({
  search: z.string().max(1000).optional(),
  folder: z.string().optional(),
  workflow: z.string().optional(),
  state: z.enum(['queued', 'running', 'waiting', 'paused', 'done', 'escalated', 'failed', 'cancelled']).optional(),
  needsPerson: flag,
  isNamed: flag,
  updatedSince: z.iso.datetime().optional(),
  updatedBefore: z.iso.datetime().optional(),
  order: z.enum(['newest', 'oldest', 'last-active']).optional(),
  limit: z.coerce.number<string>().int().min(1).max(10_000).default(100),
});

export const journals = new Hono<Env>()
  .get('/', query(listing), async (c) => {
    const { workflow, state, limit, ...others } = c.req.valid('query');
    const filter = { ...others, workflows: workflow ? [workflow] : undefined, states: state && [state] };
    return c.json((await listRuns(c.var.host.store, filter, limit)).map(summaryOf));
  })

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

  .get('/:id/background', async (c) => {
    const id = c.req.param('id');
    return c.json({ running: await listBackground(id), ended: endedInBackground(id) });
  })
  .post('/:id/background/:job/open', body(z.object({ port: z.int().min(1).max(65_535) })), async (c) => {
    const [address] = await openBackground(c.req.param('id'), Number(c.req.param('job')), c.req.valid('json').port);
    return c.json({ address });
  })
  .post('/:id/background/:job/stop', async (c) => {
    await stopBackground(c.req.param('id'), Number(c.req.param('job')));
    return c.json({});
  })

  .post(
    '/:id/answer',
    body(z.object({ gate: z.string().optional(), choice: z.string(), text: words.optional() })),
    async (c) => {
      await answer(c.var.host, c.req.param('id'), c.req.valid('json'));
      await c.var.runner.go(c.req.param('id'));
      return c.json({});
    },
  )
  .post('/:id/message', body(z.object({ text: words })), async (c) => {
    const { run, seq } = await sendMessage(c.var.host, c.req.param('id'), c.req.valid('json').text);
    await c.var.runner.go(run);
    return c.json({ seq });
  })
  .post('/:id/apply', body(z.object({ tree: z.hex(), onto: z.string().optional() })), async (c) => {
    await approvePatch(c.var.host, c.req.param('id'), c.req.valid('json'));
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  })
  .post('/:id/verify', async (c) => {
    await acceptOffer(c.var.host, c.req.param('id'));
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  })
  .post('/:id/discard', async (c) => {
    await discard(c.var.host, c.req.param('id'));
    return c.json({});
  })
  .post('/:id/resume', async (c) => {
    const { host, runner } = c.var;
    const { entries, status } = await findRun(host.store, c.req.param('id'));
    if (hasWorkLeft(status)) {
      // A second click on a run that this server has just taken up is no fault.
      if (!runner.doing(status.id)) await requireReady(host, status, settingsIn(entries));
      await runner.go(status.id);
    }
    return c.json({});
  })
  .post('/:id/stop', async (c) => {
    await stopWork(c.var.host, c.req.param('id'));
    return c.json({});
  })
  .post('/:id/cancel', async (c) => {
    await cancel({ host: c.var.host, warn: c.var.launch.note }, c.req.param('id'));
    await endBackground(c.req.param('id'));
    return c.json({});
  });

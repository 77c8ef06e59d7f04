// A named task, beyond what any run offers.
import { Hono } from 'hono';
import * as z from 'zod';
import { reportsFolder } from '../../../config/state-folder.ts';
import { clip } from '../../../core/clip.ts';
import { findRun } from '../../../core/find.ts';
import { settingsIn } from '../../../execution/settings.ts';
import { checkBackends } from '../../../runs/launch.ts';
import { chooseModel, deleteTask, followLaunch, startAfresh } from '../../../runs/named.ts';
import { reportsOf } from '../../../runs/phased.ts';
import { editPrevious, reopenTask } from '../../../runs/requests.ts';
import { modelPick } from '../../../workflows/phased/input.ts';
import type { Env } from '../context.ts';
import { body, words } from '../input.ts';
import { offersIn } from '../offers.ts';

/** The characters of a log that a page gets. The file itself is whole. */
const MOST_OF_A_LOG = 200_000;

export const tasks = new Hono<Env>()
  .get('/:id/models', async (c) => {
    const { status } = await findRun(c.var.host.store, c.req.param('id'));
    return c.json(await offersIn(c.var, (status.created.input as { folder: string }).folder));
  })

  .put('/:id/model', body(modelPick), async (c) => {
    await chooseModel(c.var.host, c.req.param('id'), c.var.launch, c.req.valid('json'));
    return c.json({});
  })

  .get('/:id/reports', async (c) => {
    const { status } = await findRun(c.var.host.store, c.req.param('id'));
    const files = reportsOf(c.var.host, status.id).map(({ name, text }) => ({
      name,
      text: name.endsWith('.log') ? clip(text, MOST_OF_A_LOG) : text,
    }));
    return c.json({ folder: reportsFolder(c.var.host, status.id), files });
  })

  .post('/:id/check-and-resume', async (c) => {
    await followLaunch(c.var.host, c.req.param('id'), c.var.launch);
    const { entries, status } = await findRun(c.var.host.store, c.req.param('id'));
    await checkBackends(c.var.host, settingsIn(entries));
    await c.var.runner.go(status.id);
    return c.json({});
  })

  .post('/:id/edit', body(z.object({ text: words })), async (c) => {
    await editPrevious(c.var.host, c.req.param('id'), c.req.valid('json').text);
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  })

  .post('/:id/reopen', async (c) => {
    await reopenTask(c.var.host, c.req.param('id'));
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  })

  .post('/:id/afresh', async (c) => {
    const id = await startAfresh(c.var.host, c.req.param('id'), c.var.launch);
    await c.var.runner.go(id);
    return c.json({ id });
  })

  .delete('/:id', body(z.object({ name: z.string() })), async (c) => {
    await deleteTask(c.var.host, c.req.param('id'), c.req.valid('json').name);
    return c.json({});
  });

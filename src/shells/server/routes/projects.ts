import { Hono } from 'hono';
import * as z from 'zod';
import { moveProject } from '../../../runs/move-project.ts';
import { createTask } from '../../../runs/phased.ts';
import {
  addProject,
  basesIn,
  findProject,
  listProjects,
  projectSettings,
  removeProject,
  saveProjectSettings,
} from '../../../runs/projects.ts';
import { createTicket } from '../../../runs/tickets.ts';
import { modelPick, taskForm } from '../../../workflows/phased/input.ts';
import type { Env } from '../context.ts';
import { body, words } from '../input.ts';
import { offersIn } from '../offers.ts';

export const projects = new Hono<Env>()
  .get('/', (c) => c.json(listProjects(c.var.host)))

  .post('/', body(z.object({ path: words })), async (c) =>
    c.json(await addProject(c.var.host, c.req.valid('json').path)),
  )

  .delete('/:id', async (c) => {
    await removeProject(c.var.host, c.req.param('id'));
    return c.json({});
  })

  .post('/:id/move', body(z.object({ path: words })), async (c) =>
    c.json(await moveProject(c.var.host, c.req.param('id'), c.req.valid('json').path)),
  )

  .put('/:id/settings', body(projectSettings), async (c) =>
    c.json(await saveProjectSettings(c.var.host, c.req.param('id'), c.req.valid('json'))),
  )

  .get('/:id/bases', async (c) => c.json(await basesIn(findProject(c.var.host, c.req.param('id')).folder)))

  .get('/:id/models', async (c) => c.json(await offersIn(c.var, findProject(c.var.host, c.req.param('id')).folder)))

  .post('/:id/tickets', body(z.object({ task: words, pick: modelPick.optional() })), async (c) => {
    const { host, launch, runner } = c.var;
    const id = await createTicket(host, c.req.param('id'), c.req.valid('json'), launch);
    await runner.go(id);
    return c.json({ id });
  })

  .post('/:id/tasks', body(taskForm), async (c) => {
    const { host, launch, runner } = c.var;
    const id = await createTask(host, c.req.param('id'), c.req.valid('json'), launch);
    await runner.go(id);
    return c.json({ id });
  });

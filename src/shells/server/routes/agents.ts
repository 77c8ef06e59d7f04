// The catalogue of agents, each project's assignments, and the workshop.
import { Hono } from 'hono';
import * as z from 'zod';
import { assignAgent, castingIn } from '../../../agent/guidance/assignments.ts';
import { chooseRepository } from '../../../agent/guidance/catalogue.ts';
import { stateFolder } from '../../../config/state-folder.ts';
import { findProject } from '../../../runs/projects.ts';
import { createWorkshop } from '../../../runs/workshops.ts';
import { modelPick } from '../../../workflows/phased/input.ts';
import { catalogueOf, findAgent } from '../../../workflows/workshop/catalogue.ts';
import type { Env } from '../context.ts';
import { body, words } from '../input.ts';
import { offersIn } from '../offers.ts';

export const agents = new Hono<Env>()
  .get('/', (c) => c.json(catalogueOf(c.var.host)))

  .put('/repository', body(z.object({ path: z.string().max(4096) })), async (c) => {
    await chooseRepository(c.var.host, c.req.valid('json').path);
    return c.json({});
  })

  .get('/models', async (c) => c.json(await offersIn(c.var, stateFolder(c.var.host))))

  .post(
    '/workshops',
    body(z.object({ text: words, agent: z.string().optional(), pick: modelPick.optional() })),
    async (c) => {
      const { host, launch, runner } = c.var;
      const { text, agent, pick } = c.req.valid('json');
      const id = await createWorkshop(host, { text, agent: agent ? findAgent(host, agent) : undefined }, launch, pick);
      await runner.go(id);
      return c.json({ id });
    },
  )

  .get('/assignments/:project', (c) =>
    c.json(castingIn(c.var.host, findProject(c.var.host, c.req.param('project')).folder)),
  )

  .post('/assignments/:project', body(z.object({ agent: z.string() })), async (c) => {
    const { host } = c.var;
    await assignAgent(
      host,
      findProject(host, c.req.param('project')).folder,
      findAgent(host, c.req.valid('json').agent),
    );
    return c.json({});
  });

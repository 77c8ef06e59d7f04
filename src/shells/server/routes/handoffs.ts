// Handoff files. One that comes in is the whole body of its request.
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { findProject } from '../../../runs/projects.ts';
import { exportHandoff } from '../../../transfer/handoff/export.ts';
import { type Handoff, readHandoff } from '../../../transfer/handoff/format.ts';
import { importHandoff, previewHandoff } from '../../../transfer/handoff/import.ts';
import type { Env } from '../context.ts';
import { body } from '../input.ts';

const folderIn = (c: Context<Env>): string => findProject(c.var.host, c.req.param('project') ?? '').folder;

const fileIn = async (c: Context<Env>): Promise<Handoff> => readHandoff(new Uint8Array(await c.req.arrayBuffer()));

export const handoffs = new Hono<Env>()
  .post('/:project/export', body(z.object({ tasks: z.array(z.string()) })), async (c) =>
    c.json({ text: await exportHandoff(c.var.host, folderIn(c), c.req.valid('json').tasks) }),
  )

  .post('/:project/preview', async (c) => c.json(await previewHandoff(c.var.host, folderIn(c), await fileIn(c))))

  .post('/:project/import', async (c) =>
    c.json(await importHandoff(c.var.host, folderIn(c), await fileIn(c), c.var.launch)),
  );

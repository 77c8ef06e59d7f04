// A review, beyond what any run and any named task offers.
import { Hono } from 'hono';
import * as z from 'zod';
import { UsageError } from '../../../core/errors.ts';
import { findRun } from '../../../core/find.ts';
import { editPrevious } from '../../../runs/requests.ts';
import { createReview, reviewAgain } from '../../../runs/reviews.ts';
import { type ReviewInput, reviewForm } from '../../../workflows/review/input.ts';
import { wholeDiff } from '../../../workflows/review/patches.ts';
import type { Env } from '../context.ts';
import { body, words } from '../input.ts';

export const reviews = new Hono<Env>()
  .post('/', body(reviewForm.extend({ project: z.string() })), async (c) => {
    const { project, ...form } = c.req.valid('json');
    const id = await createReview(c.var.host, project, form, c.var.launch);
    await c.var.runner.go(id);
    return c.json({ id });
  })

  .get('/:id/diff', async (c) => {
    const { id, created } = (await findRun(c.var.host.store, c.req.param('id'))).status;
    if (created.workflow !== 'review') throw new UsageError(`Run ${id} is not a review.`);
    return c.json({ diff: c.var.host.redact(await wholeDiff(created.input as ReviewInput)) });
  })

  .post('/:id/again', async (c) => {
    const id = await reviewAgain(c.var.host, c.req.param('id'), c.var.launch);
    await c.var.runner.go(id);
    return c.json({ id });
  })

  .post('/:id/rephrase', body(z.object({ text: words })), async (c) => {
    await editPrevious(c.var.host, c.req.param('id'), c.req.valid('json').text);
    await c.var.runner.go(c.req.param('id'));
    return c.json({});
  });

import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import * as z from 'zod';
import type { Env } from '../context.ts';
import { body, query } from '../input.ts';

const code = z.string().max(100);

export const phone = new Hono<Env>()
  .get('/', (c) => {
    const { origin, owner } = c.var.phone ?? {};
    return c.json({ origin, owner });
  })

  .post('/code', body(z.object({ shown: code.optional() })), (c) =>
    c.json({ code: c.var.codes.offer(c.req.valid('json').shown) }),
  );

/** Served under `/entry`, to a browser that has no token yet. */
export const entry = new Hono<Env>()
  .post('/token', query(z.object({ code })), (c) => {
    const token = c.var.codes.redeem(c.req.valid('query').code);
    if (!token) throw new HTTPException(401, { message: 'This code has been used, or is too old.' });
    return c.json({ token });
  })

  // An app on a home screen may share no storage with the browser, so it starts with a code of its own.
  .get('/manifest', query(z.object({ code: code.optional() })), (c) =>
    c.json({
      id: '/',
      name: 'Belay',
      start_url: `/?${new URLSearchParams({ code: c.req.valid('query').code ?? '' })}`,
      scope: '/',
      display: 'standalone',
      icons: [{ src: '/assets/home-screen.png', sizes: '512x512', type: 'image/png', purpose: 'any maskable' }],
    }),
  );

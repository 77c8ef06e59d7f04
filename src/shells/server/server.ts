import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Handler, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { Host } from '../../config/host.ts';
import { codeOf, messageOf, UsageError, UserError } from '../../core/errors.ts';
import type { Flags } from '../../stdio/flags.ts';
import { type Entrance, guard, loopback, tokenIn } from './access.ts';
import { api } from './api.ts';
import { appFiles } from './app-files.ts';
import { Codes } from './codes.ts';
import type { Env, Served } from './context.ts';
import { InvalidInput } from './input.ts';
import { openPhone, unproxied } from './phone.ts';
import { entry } from './routes/phone.ts';
import { Runner } from './runner.ts';

export interface Server extends Served {
  port: number;
  token: string;
  /** Pauses the runs that are under way, and stops serving. */
  close(): Promise<void>;
}

const MAX_BODY_MIB = 64;

/** Only the app's own code runs, and nothing that a model wrote can make the page fetch from elsewhere. */
const POLICY = {
  defaultSrc: ["'self'"],
  imgSrc: ["'self'", 'data:', 'blob:'],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
};

export async function serve(host: Host, flags: Flags, port: number, warn: (text: string) => void): Promise<Server> {
  if (flags.tailscalePort && !flags.tailscale) throw new UsageError('--tailscale-port needs --tailscale.');
  const launch = { flags, note: warn };
  const token = tokenIn(host.places.state);
  const served: Served = { host, flags, launch, runner: new Runner(host, launch), codes: new Codes(token) };
  const entrances: Entrance[] = [];
  const app = application(served, entrances, await appFiles(), warn);
  // Its own Request and Response would take the place of those that the model adapters use.
  const listener = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(listener.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use, perhaps by another `belay web`' : messageOf(error);
    throw new UsageError(`Cannot listen on port ${port}: ${cause}. Pass another --port, or 0 for any free one.`);
  });
  const bound = (listener.address() as AddressInfo).port;

  async function close(): Promise<void> {
    listener.close().closeAllConnections();
    await Promise.all([served.runner.close(), served.phone?.close()]);
  }

  if (flags.tailscale) {
    const opening = { port: bound, httpsPort: flags.tailscalePort, token, env: host.env, warn };
    const phone = await openPhone(opening).catch(async (error: unknown) => {
      await close();
      throw error;
    });
    served.phone = phone;
    entrances.push(phone.entrance, ...loopback(bound, token).map(unproxied));
  } else entrances.push(...loopback(bound, token));
  return { ...served, port: bound, token, close };
}

function application(served: Served, entrances: Entrance[], files: Handler, warn: (text: string) => void): Hono<Env> {
  return new Hono<Env>()
    .use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }))
    .use(guard(entrances))
    .use(async (c, next) => {
      if (Number(c.req.header('content-length')) > MAX_BODY_MIB * 2 ** 20) {
        throw new HTTPException(413, { message: `The request is larger than ${MAX_BODY_MIB} MiB.` });
      }
      for (const [name, value] of Object.entries(served)) c.set(name as keyof Served, value);
      c.header('cache-control', 'no-store');
      await next();
    })
    .route('/entry', entry)
    .route('/api', api)
    .all('/api/*', (c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404))
    .get('*', files)
    .onError((error, c) => {
      const answer = { error: served.host.redact(error.message) };
      if (error instanceof HTTPException) return c.json(answer, error.status);
      if (error instanceof InvalidInput) return c.json({ ...answer, issues: error.issues }, 400);
      if (error instanceof UserError) return c.json(answer, 400);
      warn(served.host.redact(error.stack ?? error.message));
      return c.json(answer, 500);
    });
}

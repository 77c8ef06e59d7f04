// Who may use the server. Any web page can send requests to loopback, and any local user can connect to it.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HonoRequest, MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { hashOf } from '../../core/hash.ts';

/** One way in: the origin that a browser sees, and what a request through it must show. */
export interface Entrance {
  origin: string;
  /** Throws an `HTTPException` to refuse. */
  check(request: HonoRequest): void;
}

/** Kept in the state folder, so that open tabs outlive a restart. If two first starts race, the first line wins. */
export function tokenIn(stateFolder: string): string {
  const file = join(stateFolder, 'web-token');
  const saved = (): string | undefined => /[\w-]{32,}/.exec(readFileSync(file, 'utf8'))?.[0];
  appendFileSync(file, '', { mode: 0o600 });
  if (!saved()) appendFileSync(file, `\n${randomBytes(24).toString('base64url')}\n`, { flush: true });
  return saved() as string;
}

/** The app's own files hold no data, so only the API needs the token. It is no cookie, which every port would get. */
export function requireToken(request: HonoRequest, token: string): void {
  if (!request.path.startsWith('/api/')) return;
  const shown = /^Bearer (.+)$/i.exec(request.header('authorization') ?? '')?.[1] ?? request.query('token') ?? '';
  if (timingSafeEqual(Buffer.from(hashOf(shown)), Buffer.from(hashOf(token)))) return;
  throw new HTTPException(401, {
    message:
      'The token is missing or wrong. Open the address that `belay web` printed, or send the token in `web-token` in the state folder.',
  });
}

export const loopback = (port: number, token: string): Entrance[] =>
  ['127.0.0.1', 'localhost'].map((name) => ({
    origin: new URL(`http://${name}:${port}`).origin,
    check: (request) => requireToken(request, token),
  }));

/** The Host check stops a foreign name that resolves to loopback, and the Origin check a foreign page. */
export const guard =
  (entrances: readonly Entrance[]): MiddlewareHandler =>
  async ({ req }, next) => {
    const host = req.header('host')?.toLowerCase();
    const entrance = entrances.find(({ origin }) => new URL(origin).host === host);
    if (!entrance) throw new HTTPException(403, { message: 'Belay does not answer to this host name.' });
    if ((req.header('origin') ?? entrance.origin) !== entrance.origin) {
      throw new HTTPException(403, { message: 'Belay does not answer pages from another origin.' });
    }
    entrance.check(req);
    await next();
  };

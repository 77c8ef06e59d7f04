// The way in from the user's other devices.
import type { HonoRequest } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { isLoginOf, serveToTailnet } from '../../services/tailscale.ts';
import { type Entrance, requireToken } from './access.ts';

const HTTPS_PORT = 443;

export interface Phone {
  /** Absent once Tailscale has ended the session. */
  origin: string | undefined;
  owner: string;
  entrance: Entrance;
  close(): Promise<void>;
}

interface Opening {
  port: number;
  httpsPort: number | undefined;
  token: string;
  env: NodeJS.ProcessEnv;
  warn(text: string): void;
}

export async function openPhone({ port, httpsPort = HTTPS_PORT, token, env, warn }: Opening): Promise<Phone> {
  const { origin, owner, ended, close } = await serveToTailnet(port, httpsPort, env);
  const check = (request: HonoRequest): void => {
    // A tagged device and a request through Funnel come with no login.
    if (request.header('tailscale-funnel-request') || !isLoginOf(owner, request.header('tailscale-user-login') ?? '')) {
      throw new HTTPException(403, { message: 'Only the Tailscale user of this computer may use its Belay.' });
    }
    // Any process on this computer can write those headers.
    requireToken(request, token);
  };
  const phone: Phone = {
    origin,
    owner,
    entrance: { origin, check },
    close() {
      phone.origin = undefined;
      return close();
    },
  };
  void ended.then(() => {
    if (phone.origin) warn('Tailscale Serve has stopped, so the phone cannot get in. Start Belay again to serve it.');
    phone.origin = undefined;
  });
  return phone;
}

/** Serve passes on whatever Host a device sends, so one that names loopback must not pass for local. */
export const unproxied = ({ origin, check }: Entrance): Entrance => ({
  origin,
  check(request) {
    if (request.header('x-forwarded-for') !== undefined) {
      throw new HTTPException(403, { message: 'Belay does not answer to this host name through a proxy.' });
    }
    check(request);
  },
});

// A key that a program hands out, and that expires sooner than a run may end.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, ProviderError } from '../core/errors.ts';
import type { Attempt } from './adapter.ts';
import { requireProgram } from './agents/program.ts';
import type { Env } from './backend-kind.ts';
import { type Endpoint, headersFor } from './endpoint.ts';

/** gcloud hands out the token that it has until that is within a few minutes of its end. */
const KEEP_MS = 120_000;
const COMMAND_LIMIT_MS = 60_000;

/** Gives the endpoint a key that is still good before each reply. */
export function withKeyFromCommand(reply: Attempt, endpoint: Endpoint, env: Env): Attempt {
  const [name = '', ...args] = endpoint.kind.keyCommand ?? [];
  const source = `\`${[name, ...args].join(' ')}\``;
  const program = requireProgram(name, env);
  let fetchedAt = Number.NEGATIVE_INFINITY;

  return async (request) => {
    if (Date.now() - fetchedAt > KEEP_MS) {
      const options = { env, cwd: '/', timeout: COMMAND_LIMIT_MS, signal: request.signal };
      const { stdout } = await promisify(execFile)(program, args, options).catch(
        (error: Error & { stderr?: string }) => {
          request.signal.throwIfAborted();
          throw new ProviderError(`${source} failed: ${error.stderr?.trim() || messageOf(error)}`);
        },
      );
      const value = stdout.trim();
      if (!/^[!-~]+$/.test(value)) throw new ProviderError(`${source} printed no token. Run it yourself to see why.`);
      endpoint.key = { value, source };
      endpoint.headers = headersFor(endpoint.kind, endpoint.key);
      fetchedAt = Date.now();
    }
    return reply(request);
  };
}

// A CLI's failure, as its cause and the next step.
import { clip } from '../../core/clip.ts';
import { ProviderError } from '../../core/errors.ts';
import { type Redact, redactor } from '../../core/secrets.ts';
import { type Agent, keptLogin, loginTokens } from './agent.ts';
import { ownLogin } from './own-login.ts';

const MAX_DETAIL = 600;
const LIMIT = /maximum (number of turns|budget)/i;
const QUOTA = /quota|credit balance|billing|usage limit|hit your \w* ?limit|\b402\b/i;
const RATE = /rate.?limit|too many requests|\b429\b/i;
const LOGIN = /\b401\b|unauthori[sz]ed|authenticat|not logged in|\/login|api key|token.*(expired|revoked)/i;

/** Hides what this CLI can read of its own credential. */
export const redactorFor = ({ cli, home, key, borrowed }: Agent): Redact =>
  redactor([key?.value ?? '', ...loginTokens(cli, home, borrowed)]);

export function failureOf(agent: Agent, said: string): ProviderError {
  if (LIMIT.test(said))
    return worded(agent, 'reached a limit', said, 'Resume, with a higher --max-rounds or --max-cost');
  if (QUOTA.test(said))
    return worded(agent, 'has no quota left', said, 'Resume when it has, or pass another --model', 'quota');
  if (RATE.test(said)) return worded(agent, 'is being rate-limited', said, 'Try again later');
  if (LOGIN.test(said)) return loginFailure(agent, said);
  return worded(agent, 'failed', said, 'Try again, or pass another --model');
}

export function loginFailure(agent: Agent, said: string): ProviderError {
  const { cli, key, route, home, borrowed, env } = agent;
  if (key) return worded(agent, `was refused with the key from ${key.source}`, said, 'Replace the key');
  const setUp = `run \`belay setup --model ${route.backend}\``;
  if (borrowed) {
    const renew = `Belay never renews your login. Start \`${route.backend}\` once to do that, or ${setUp} for one that lasts`;
    return worded(agent, 'was refused with your own login', said, renew);
  }
  if (cli.api && keptLogin(agent)) {
    const renew = `If it expired during the turn, resume to have it renewed. Otherwise delete ${home} and ${setUp}`;
    return worded(agent, 'was refused with its login', said, renew);
  }
  if (!cli.api && ownLogin(route.backend, env)) {
    const choose = `Its commands could read your own login, so Belay lends that only if you agree. To choose, ${setUp}`;
    return worded(agent, 'is not logged in', said, choose);
  }
  const fix = route.command
    ? `Give it an "apiKeyEnv", or log in with HOME=${home}`
    : `To give Belay a login or a key, ${setUp}`;
  return worded(agent, 'is not logged in', said, fix);
}

function worded(agent: Agent, cause: string, said: string, fix: string, kind?: 'quota'): ProviderError {
  const detail = clip(redactorFor(agent)(said), MAX_DETAIL).replace(/\s+/g, ' ').trim();
  return new ProviderError(`${agent.route.backend} ${cause} (${detail}). ${fix}.`, kind);
}

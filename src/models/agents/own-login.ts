// The login that a user has made for an agent CLI, outside Belay. Belay borrows its access token alone. With the refresh
// token it could sign the user out, and the file may hold logins to other services too.
import { join } from 'node:path';
import * as z from 'zod';
import { readText } from '../../config/text-file.ts';
import { orWarn } from '../../config/warning.ts';
import type { Env } from '../backend-kind.ts';
import { objectIn } from './cli.ts';

/** A field of a login file that holds a credential. */
export const TOKEN_FIELD = /"\w*(?:token|key)"\s*:\s*"([^"\\]{16,})"/gi;

const token = z.string().min(1);

interface OwnLogin {
  /** The variable that moves the CLI's folder, and where that folder otherwise is in the home. */
  variable: string;
  folder: string;
  file: string;
  /** Keeps only the fields that may be copied. */
  lent: z.ZodType<object>;
}

const codexTokens = z
  .object({ id_token: token, access_token: token, account_id: z.string().nullish() })
  // Codex does not read a login that lacks this field.
  .transform((tokens) => ({ ...tokens, refresh_token: '' }));

const OWN_LOGINS: Record<string, OwnLogin> = {
  claude: {
    variable: 'CLAUDE_CONFIG_DIR',
    folder: '.claude',
    file: '.credentials.json',
    lent: z.object({
      claudeAiOauth: z.object({
        accessToken: token,
        expiresAt: z.number().nullish(),
        scopes: z.array(z.string()).optional(),
        subscriptionType: z.string().nullish(),
      }),
    }),
  },
  codex: {
    variable: 'CODEX_HOME',
    folder: '.codex',
    file: 'auth.json',
    lent: z.union([
      z.object({ tokens: codexTokens, last_refresh: z.string().nullish() }),
      z.object({ OPENAI_API_KEY: token }),
    ]),
  },
  'cursor-agent': {
    variable: 'XDG_CONFIG_HOME',
    folder: '.config',
    file: 'cursor/auth.json',
    lent: z.object({ accessToken: token }),
  },
};

/** The text of a login file that may be lent to a built-in CLI, if the user is logged in to it. */
export function ownLogin(backend: string, env: Env): string | undefined {
  const login = Object.hasOwn(OWN_LOGINS, backend) ? OWN_LOGINS[backend] : undefined;
  const folder = login && (env[login.variable]?.trim() || (env.HOME && join(env.HOME, login.folder)));
  if (!login || !folder) return undefined;
  const text = orWarn(
    () => {},
    () => readText(join(folder, login.file)),
  );
  return lentPartOf(backend, text ?? '');
}

/** A built-in CLI's login file without its refresh token, or nothing if it holds no login that Belay knows. */
export function lentPartOf(backend: string, text: string): string | undefined {
  const data = OWN_LOGINS[backend]?.lent.safeParse(objectIn(text)).data;
  return data && JSON.stringify(data);
}

import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { copyFile, link } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Sandbox } from '../../core/sandbox.ts';
import { realPathOf } from '../../sandbox/paths.ts';
import { type Credentials, type Endpoint, lookUpKey } from '../endpoint.ts';
import type { Route } from '../route.ts';
import { claude } from './claude.ts';
import type { AgentCli } from './cli.ts';
import { codex } from './codex.ts';
import { commandCli } from './command.ts';
import { cursor } from './cursor.ts';
import { ownLogin, TOKEN_FIELD } from './own-login.ts';
import { requireProgram } from './program.ts';

const CLIS: Record<string, AgentCli> = { claude, codex, 'cursor-agent': cursor };

const MAX_LOGIN_BYTES = 2 ** 20;

/** What the host lends a CLI. */
export interface Site extends Credentials {
  sandbox: Sandbox;
  /** Its durable private home. */
  home: string;
  /** Where folders for one start may be made. */
  scratch: string;
  /** Whether the user has agreed that its commands may read its credential, where that cannot be relayed. */
  mayExpose: boolean;
}

/** A CLI with all that it takes to start it. */
export interface Agent extends Site {
  route: Route;
  cli: AgentCli;
  key: Endpoint['key'];
  /** The part of a login that it works with in place of its home: the user's own, or one that stays on the host. */
  borrowed?: string | undefined;
  /** Where a relay listens. `key` and `borrowed` then hold stand-ins. */
  relayPort?: number;
}

export function cliOf({ backend, command }: Pick<Route, 'backend' | 'command'>): AgentCli {
  const cli = command ? commandCli(command) : CLIS[backend];
  if (!cli) throw new Error(`${backend} is no agent CLI.`);
  return cli;
}

/** Throws a `UsageError` if its program or its key is not to be had. */
export function checkAgent(route: Route, credentials: Credentials): Pick<Agent, 'cli' | 'key'> {
  const cli = cliOf(route);
  requireProgram(cli.program, credentials.env);
  return { cli, key: lookUpKey(route, credentials) };
}

export function openAgent(route: Route, site: Site): Agent {
  return { ...site, route, ...checkAgent(route, site), borrowed: borrowedLogin(route, site) };
}

/** A key or a login that was made for Belay comes first. A route to any server but the vendor's gets no login. */
export function borrowedLogin(
  route: Route,
  { home, env, mayExpose }: Pick<Site, 'home' | 'env' | 'mayExpose'>,
): string | undefined {
  const { login, api } = cliOf(route);
  if (!api && !mayExpose) return undefined;
  const hasKey = route.key !== undefined && route.key.from !== 'none';
  if (!login || route.url || hasKey || readLogin(join(realPathOf(home), login.file))) return undefined;
  return ownLogin(route.backend, env);
}

/** The text of the login in a CLI's private home, if it has no key or URL to use instead. */
export const keptLogin = ({ cli: { login }, key, route, home }: Agent): string =>
  login && !key && !route.url ? readLogin(join(realPathOf(home), login.file)) : '';

/** A CLI replaces its tokens as it works, and the old ones are still secret. */
const seen = new Set<string>();

/** The login files of the starts that are under way. */
const lent = new Set<string>();

/** A CLI writes its home, so anything may stand in the file's place, and no link is followed. */
function readLogin(file: string): string {
  try {
    const stats = lstatSync(file);
    const isPlain = stats.isFile() && realpathSync(file) === file;
    return isPlain && stats.size < MAX_LOGIN_BYTES ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

/** The tokens of the login in a CLI's private home and of a borrowed one, and any others that this process has seen. */
export function loginTokens({ login }: AgentCli, home: string, borrowed = ''): string[] {
  const files = [...(login ? [join(realPathOf(home), login.file)] : []), ...lent];
  for (const text of [borrowed, ...files.map(readLogin)]) {
    for (const [, token = ''] of text.matchAll(TOKEN_FIELD)) seen.add(token);
  }
  return [...seen];
}

/**
 * Lends a built-in CLI a home that holds only its login. A CLI takes instructions from its home, so nothing else that one
 * start leaves there may reach a reviewer or another project.
 */
export async function withFreshHome<Result>(agent: Agent, use: (agent: Agent) => Promise<Result>): Promise<Result> {
  const { login } = agent.cli;
  if (!login || agent.borrowed) return use(agent);
  mkdirSync(agent.scratch, { recursive: true, mode: 0o700 });
  const home = realpathSync(mkdtempSync(join(agent.scratch, 'home-')));
  const [kept, own] = [join(realPathOf(agent.home), login.file), join(home, login.file)];
  const before = keptLogin(agent);
  mkdirSync(dirname(own), { recursive: true });
  // Through a hard link, a token that is renewed in place outlasts a kill.
  if (before) await link(kept, own).catch(() => copyFile(kept, own));
  lent.add(own);
  try {
    return await use({ ...agent, home });
  } finally {
    const after = readLogin(own);
    loginTokens(agent.cli, home);
    lent.delete(own);
    if (before && after && after !== before && after !== readLogin(kept)) {
      const draft = `${kept}.${basename(home)}`;
      writeFileSync(draft, after, { mode: 0o600 });
      renameSync(draft, kept);
    }
    rmSync(home, { recursive: true, force: true });
  }
}

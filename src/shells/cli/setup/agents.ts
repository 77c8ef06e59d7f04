// The set-up of an agent CLI: a token or a login of its own, and its model.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
import { type Agent, cliOf, consentFile } from '../../../models/agents/agent.ts';
import { ownLogin } from '../../../models/agents/own-login.ts';
import { findProgram, requireProgram } from '../../../models/agents/program.ts';
import type { BackendKind, Env } from '../../../models/backend-kind.ts';
import { BACKENDS } from '../../../models/backends.ts';
import type { KeySource } from '../../../models/endpoint.ts';
import { cleanUrl } from '../../../models/urls.ts';
import { note, stderr } from '../../../stdio/screen.ts';
import { type Context, keyVariableFor, type SetupResult, type Step } from './step.ts';

export async function agentSteps(env: Env): Promise<Step[]> {
  return BACKENDS.filter(({ protocol }) => protocol === 'agent').map((kind) => {
    const isInstalled = Boolean(findProgram(kind.name, env));
    return {
      name: kind.name,
      about: `an agent CLI, ${isInstalled ? 'installed' : 'not installed'}`,
      isFound: isInstalled && kind.keyVariables.some((name) => env[name]?.trim()),
      run: (context) => run(kind, context),
    };
  });
}

async function run(kind: BackendKind, context: Context): Promise<SetupResult> {
  const { dialogue, flags, saved } = context;
  requireProgram(kind.name, context.env);
  const [{ withAgent }, { agentModels, checkLogin, logIn, tryTurn }] = await Promise.all([
    import('../../../agent/agent-cli.ts'),
    import('../../../models/agents/inquiries.ts'),
  ]);
  const typedUrl = flags.url ?? saved.url;
  const url = typedUrl && cleanUrl(typedUrl, kind);
  const { key, secrets } = await chooseKey(kind, url, context);
  const around = { ...context, env: { ...context.env, ...secrets } };
  const route = { backend: kind.name, url, key, model: kind.defaultModel ?? '' };
  const config = loadConfig(context.places, projectFolder(), note);

  const model = await withAgent(around, route, { config, sandbox: flags.sandbox }, async (found) => {
    const agent = { ...found, borrowed: await offeredLogin(found, context) };
    await checkLogin(agent).catch(async (error: unknown) => {
      if (agent.borrowed) throw error;
      const make = agent.cli.login?.make;
      if (!make) throw new UsageError(`${kind.name} needs a token of its own. Nothing was saved.`);
      stderr.print(`Logging ${kind.name} in, apart from your own login, in ${agent.home}.`);
      stderr.print('The commands that it runs will be able to read this login. To go without, press Ctrl-C.');
      await logIn(agent, make, (text) => stderr.write(text));
      await checkLogin(agent);
    });
    const listed = flags.model ? [] : await agentModels(agent).catch((error: unknown) => note(messageOf(error)));
    const usual = saved.model ?? route.model;
    const model = flags.model ?? (await dialogue.choose('Model', listed ?? [], { usual, isOpen: true }));
    if (!flags.skipHealthCheck) await tryTurn({ ...agent, route: { ...route, model } });
    rememberConsent(agent);
    return model;
  });
  return { choice: { url, model, apiKeyEnv: key.from === 'variable' ? key.name : undefined }, secrets };
}

/**
 * The user's own login, if they agree to lend it to a CLI whose commands can read it. Any other CLI borrows it unasked,
 * but only until it expires, so set-up gives that one a credential that lasts.
 */
async function offeredLogin({ cli, key, route, env }: Agent, { dialogue }: Context): Promise<string | undefined> {
  const login = cli.api || key || route.url ? undefined : ownLogin(route.backend, env);
  if (!login) return undefined;
  const question = `Lend ${route.backend} your own login? The commands that it runs will be able to read its access token (yes/no)`;
  return /^y(es)?$/i.test(await dialogue.ask(question, 'no')) ? login : undefined;
}

function rememberConsent({ home, borrowed }: Agent): void {
  mkdirSync(dirname(home), { recursive: true, mode: 0o700 });
  if (borrowed) writeFileSync(consentFile(home), '');
  else rmSync(consentFile(home), { force: true });
}

async function chooseKey(
  kind: BackendKind,
  url: string | undefined,
  { dialogue, flags, saved, env }: Context,
): Promise<{ key: KeySource; secrets: SetupResult['secrets'] }> {
  // The vendor's own variable is not for any other server.
  const name = url ? keyVariableFor(url) : (kind.keyVariables[0] ?? '');
  const present = [saved.url === url && saved.apiKeyEnv, name].find((each) => each && env[each]?.trim());
  const warning = cliOf({ backend: kind.name }).api ? '' : ' Its commands will be able to read it.';
  if (flags.apiKey === undefined) stderr.print(`${kind.keyAdvice}${warning}`);
  const kept = present ? `; Enter keeps the one in ${present}` : '';
  const value = (flags.apiKey ?? (await dialogue.secret(`Token or key (not shown${kept})`))).trim();
  if (value && value !== '-') return { key: { from: 'variable', name }, secrets: { [name]: value } };
  return { key: present && !value ? { from: 'variable', name: present } : { from: 'none' }, secrets: {} };
}

// The set-up of an agent CLI: a token or a login of its own, and its model.
import { loadConfig, usersConfig } from '../../../config/config.ts';
import { among, projectFolder } from '../../../config/folders.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
import { type Agent, cliOf } from '../../../models/agents/agent.ts';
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
  const exposeCredentials = await consentFor(kind.name, context);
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
      await logIn(agent, make, (text) => stderr.write(text));
      await checkLogin(agent);
    });
    const listed = flags.model ? [] : await agentModels(agent).catch((error: unknown) => note(messageOf(error)));
    const usual = saved.model ?? route.model;
    const model = flags.model ?? (await dialogue.choose('Model', listed ?? [], { usual, isOpen: true }));
    if (!flags.skipHealthCheck) await tryTurn({ ...agent, route: { ...route, model } });
    return model;
  });
  return {
    choice: { url, model, apiKeyEnv: key.from === 'variable' ? key.name : undefined },
    secrets,
    exposeCredentials,
  };
}

const agrees = async ({ dialogue }: Context, question: string): Promise<boolean> =>
  /^y(es)?$/i.test(await dialogue.ask(`${question} (yes/no)`, 'no'));

/** The config's `exposeCredentials` with this CLI, if it needs consent and is not there yet. */
async function consentFor(backend: string, context: Context): Promise<string[] | undefined> {
  const { exposeCredentials = [] } = usersConfig(context.places);
  if (cliOf({ backend }).api || among(exposeCredentials, backend)) return undefined;
  const question = `The commands that ${backend} runs, such as a project's tests, will be able to read its key or login. Accept that?`;
  if (await agrees(context, question)) return [...exposeCredentials, backend];
  throw new UsageError(`Belay cannot hide the credential of ${backend}, so nothing was saved.`);
}

/** The user's own login, if they prefer it to a new one. A relayed CLI is set up to get a credential that lasts. */
async function offeredLogin({ cli, key, route, env }: Agent, context: Context): Promise<string | undefined> {
  const login = cli.api || key || route.url ? undefined : ownLogin(route.backend, env);
  return login && (await agrees(context, `Lend ${route.backend} the access token of your own login?`))
    ? login
    : undefined;
}

async function chooseKey(
  kind: BackendKind,
  url: string | undefined,
  { dialogue, flags, saved, env }: Context,
): Promise<{ key: KeySource; secrets: SetupResult['secrets'] }> {
  // The vendor's own variable is not for any other server.
  const name = url ? keyVariableFor(url) : (kind.keyVariables[0] ?? '');
  const present = [saved.url === url && saved.apiKeyEnv, name].find((each) => each && env[each]?.trim());
  if (flags.apiKey === undefined) stderr.print(kind.keyAdvice ?? '');
  const kept = present ? `; Enter keeps the one in ${present}` : '';
  const value = (flags.apiKey ?? (await dialogue.secret(`Token or key (not shown${kept})`))).trim();
  if (value && value !== '-') return { key: { from: 'variable', name }, secrets: { [name]: value } };
  return { key: present && !value ? { from: 'variable', name: present } : { from: 'none' }, secrets: {} };
}

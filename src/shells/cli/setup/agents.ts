// The set-up of an agent CLI: a token or a login of its own, and its model.
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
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
    // The user's own login is lent only until it expires, and set-up is for one that lasts.
    const agent = { ...found, borrowed: undefined };
    await checkLogin(agent).catch(async () => {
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
  return { choice: { url, model, apiKeyEnv: key.from === 'variable' ? key.name : undefined }, secrets };
}

async function chooseKey(
  kind: BackendKind,
  url: string | undefined,
  { dialogue, flags, saved, env }: Context,
): Promise<{ key: KeySource; secrets: SetupResult['secrets'] }> {
  // The vendor's own variable is not for any other server.
  const name = url ? keyVariableFor(url) : (kind.keyVariables[0] ?? '');
  const present = [saved.url === url && saved.apiKeyEnv, name].find((each) => each && env[each]?.trim());
  if (flags.apiKey === undefined) stderr.print(`${kind.keyAdvice} Its commands will be able to read it.`);
  const kept = present ? `; Enter keeps the one in ${present}` : '';
  const value = (flags.apiKey ?? (await dialogue.secret(`Token or key (not shown${kept})`))).trim();
  if (value && value !== '-') return { key: { from: 'variable', name }, secrets: { [name]: value } };
  return { key: present && !value ? { from: 'variable', name: present } : { from: 'none' }, secrets: {} };
}

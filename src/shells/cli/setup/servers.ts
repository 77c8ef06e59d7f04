// The set-up of a backend that is reached over HTTP: its URL, its key and its model.
import type { BackendKind, Env } from '../../../models/backend-kind.ts';
import { BACKENDS, isAtVendor } from '../../../models/backends.ts';
import { checkHealth, modelsOnceReady } from '../../../models/catalogue.ts';
import { findAll, isForChat } from '../../../models/discovery.ts';
import { type Endpoint, endpointOf, type KeySource, usualKey } from '../../../models/endpoint.ts';
import { cleanUrl, usualUrls } from '../../../models/urls.ts';
import { note } from '../../../stdio/screen.ts';
import { type Context, keyVariableFor, type SetupResult, type Step } from './step.ts';

/** `look` says whether to find out which of them are there. */
export async function serverSteps(env: Env, look: boolean): Promise<Step[]> {
  const found = look ? await findAll(env) : [];
  return BACKENDS.filter((kind) => kind.urlVariable).map((kind) => {
    const here = found.find(({ backend }) => backend === kind.name);
    return {
      name: kind.name,
      about: here?.sign,
      isFound: Boolean(here),
      run: (context) => run(kind, here?.url, context),
    };
  });
}

async function run(kind: BackendKind, foundAt: string | undefined, context: Context): Promise<SetupResult> {
  const { dialogue, flags, saved, env } = context;
  const usual = saved.url ?? foundAt ?? usualUrls(kind, env)[0];
  const url = cleanUrl(flags.url ?? ((kind.hosted && usual) || (await dialogue.ask('URL', usual))), kind);

  const needed: SetupResult['secrets'] = {};
  for (const name of kind.needs ?? []) if (!env[name]) needed[name] = await dialogue.ask(name);
  const { key, secrets: keys } = await chooseKey(kind, url, context);
  const secrets = { ...needed, ...keys };
  const endpoint = endpointOf({ backend: kind.name, url, key }, { env: { ...env, ...secrets } });
  const model = flags.model ?? (await chooseModel(endpoint, context));
  if (!flags.skipHealthCheck) await checkHealth(endpoint, model, note);
  return { choice: { url, model, apiKeyEnv: key.from === 'variable' ? key.name : undefined }, secrets };
}

async function chooseKey(
  kind: BackendKind,
  url: string,
  { dialogue, flags, saved, env }: Context,
): Promise<{ key: KeySource; secrets: SetupResult['secrets'] }> {
  const savedUrl = saved.url ? cleanUrl(saved.url, kind) : usualUrls(kind, env)[0];
  const savedName = savedUrl === url && saved.apiKeyEnv;
  const present: KeySource =
    savedName && env[savedName] ? { from: 'variable', name: savedName } : usualKey(kind, url, env);
  const otherwise = present.from === 'variable' ? `keeps the one in ${present.name}` : 'for none';
  const value = flags.apiKey ?? (kind.start ? '' : await dialogue.secret(`API key (not shown; Enter ${otherwise})`));
  if (value === '-') return { key: { from: 'none' }, secrets: {} };
  if (!value) return { key: present, secrets: {} };

  // A vendor's variable would send the key to that vendor too, so any other server gets a variable of its own.
  const vendors = isAtVendor(kind, url) ? kind.keyVariables[0] : undefined;
  const name = vendors ?? keyVariableFor(url);
  return { key: { from: 'variable', name }, secrets: { [name]: value.trim() } };
}

async function chooseModel(endpoint: Endpoint, { dialogue, flags, saved }: Context): Promise<string> {
  const listed = flags.skipHealthCheck ? undefined : await modelsOnceReady(endpoint, note);
  // Azure lists what could be deployed, and not what is.
  if (endpoint.kind.name === 'azure') return dialogue.ask('Deployment', saved.model);
  const options = listed?.filter(({ name }) => isForChat(name)) ?? [];
  const isStillThere = !listed || options.some(({ name }) => name === saved.model);
  const usual = (isStillThere && saved.model) || (endpoint.kind.start ? options[0]?.name : endpoint.kind.defaultModel);
  return dialogue.choose('Model', options, { usual, isOpen: true });
}

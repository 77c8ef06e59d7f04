import { join } from 'node:path';
import * as z from 'zod';
import { parseDotEnv } from '../../../config/dot-env.ts';
import { type Surroundings, surroundings } from '../../../config/host.ts';
import { parseJsonc } from '../../../config/jsonc.ts';
import { type ModelChoice, modelSettings } from '../../../config/model-settings.ts';
import { saveConfig, saveSecret } from '../../../config/save-config.ts';
import { readText } from '../../../config/text-file.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Env } from '../../../models/backend-kind.ts';
import { findBackend } from '../../../models/backends.ts';
import { spelledOut } from '../../../models/choices.ts';
import { Dialogue } from '../../../stdio/dialogue.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout } from '../../../stdio/screen.ts';
import { agentSteps } from '../setup/agents.ts';
import { serverSteps } from '../setup/servers.ts';
import type { SetupResult, Step } from '../setup/step.ts';

/** Each kind of backend brings its own steps. */
const STEPS: ((env: Env, look: boolean) => Promise<Step[]>)[] = [serverSteps, agentSteps];

/** Asks for the default backend and model, and saves them once every answer has held up. */
export async function setup(given: Flags): Promise<number> {
  const around = surroundings(given);
  const { configFile, configFolder } = around.places;
  const config = parseJsonc(readText(configFile) ?? '', configFile, z.looseObject(modelSettings.unwrap().shape));
  const saved = withBackend(config);
  const flags = withBackend(given);
  const envFile = join(configFolder, '.env');
  if (flags.apiKey === '-' && !flags.backend && !flags.model) {
    const cleared = await clearKey(envFile, saved);
    if (cleared) await saveConfig(configFile, { apiKeyEnv: undefined });
    if (flags.json) stdout.json({ cleared: cleared ?? null });
    else
      stdout.print(
        cleared ? `Removed ${cleared} from ${envFile}.` : `${envFile} holds no key for the default backend.`,
      );
    return EXIT.done;
  }

  const { backend, choice, secrets, exposeCredentials } = await converse(around, saved, flags);
  for (const [name, value] of Object.entries(secrets)) {
    await saveSecret(envFile, name, value);
    if (process.env[name] && process.env[name] !== value)
      note(`${name} is set in your environment, which wins. Unset it.`);
  }
  if (flags.apiKey === '-' && backend === saved.backend) await clearKey(envFile, saved);
  const { contextLimit = choice.model === saved.model ? saved.contextLimit : undefined, think = saved.think } = flags;
  const changes = { backend, url: choice.url, model: choice.model, apiKeyEnv: choice.apiKeyEnv, contextLimit, think };
  await saveConfig(configFile, { ...changes, ...(exposeCredentials && { exposeCredentials }) });

  if (flags.json) stdout.json({ config: configFile, ...changes });
  else {
    const key = Object.keys(secrets).length > 0 ? `, and the key in ${envFile}` : '';
    stdout.print(`Saved ${backend}/${choice.model} in ${configFile}${key}. \`belay doctor\` tries it.`);
  }
  return EXIT.done;
}

/** With the backend that a choice implies, under its own name. */
function withBackend<Choice extends ModelChoice>(choice: Choice): Choice {
  const { backend = choice.url && 'openai-compat', model } = spelledOut(choice, {});
  return { ...choice, backend: backend && (findBackend(backend)?.name ?? backend), model };
}

async function converse(
  around: Surroundings,
  saved: ModelChoice,
  flags: Flags,
): Promise<SetupResult & { backend: string }> {
  const steps = (await Promise.all(STEPS.map((load) => load(around.env, !flags.backend)))).flat();
  // The presets come last, since piped answers may choose the others by number.
  const rank = ({ name }: Step): number => Number(findBackend(name)?.isPreset ?? false);
  steps.sort((a, b) => rank(a) - rank(b));
  const usual = (steps.find(({ name }) => name === saved.backend) ?? steps.find(({ isFound }) => isFound))?.name;
  const dialogue = new Dialogue();
  try {
    const backend = flags.backend ?? (await dialogue.choose('Backend', steps, { usual }));
    const step = steps.find(({ name }) => name === backend);
    if (!step) throw new UsageError(`The ${backend} backend has no set-up. Name it in ${around.places.configFile}.`);
    return {
      backend,
      ...(await step.run({ ...around, dialogue, flags, saved: backend === saved.backend ? saved : {} })),
    };
  } finally {
    dialogue.close();
  }
}

/** Removes the default backend's key from the `.env`, and gives the name that it had there. */
async function clearKey(envFile: string, { backend = '', apiKeyEnv }: ModelChoice): Promise<string | undefined> {
  const present = parseDotEnv(readText(envFile) ?? '');
  const name = (apiKeyEnv ? [apiKeyEnv] : findBackend(backend)?.keyVariables)?.find((each) => each in present);
  if (name) await saveSecret(envFile, name, undefined);
  return name;
}

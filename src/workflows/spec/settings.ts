import type { Spec } from '../../config/spec.ts';
import { newSettings, type SettingFlags, type Settings, type Sources } from '../../execution/settings.ts';
import { isAgent } from '../../models/backends.ts';
import type { ModelFlags } from '../../models/routes.ts';
import { confinementOf, refuse, requireHonoured, type Setting } from './honour.ts';

const HOTTEST_ANTHROPIC = 1;

export const backendOf = ({ model: { provider } }: Spec): string =>
  ({ 'openai-compatible': 'openai-compat', 'azure-openai': 'azure' })[provider as string] ?? provider;

export const usesModel = ({ model }: Spec, flags: ModelFlags): boolean =>
  model.provider !== 'runbook' || Boolean(flags.model ?? flags.backend ?? flags.url);

/** The model that a spec names, if it names one. */
function modelOf(spec: Spec): ModelFlags | undefined {
  const { provider, id } = spec.model;
  if (provider === 'runbook' || (provider === 'belay' && id === 'default')) return undefined;
  return provider === 'belay' ? { model: id } : { backend: backendOf(spec), model: id };
}

/** Flags that were given with the spec have the last word. A server's were not, so they only fill in what it leaves open. */
function choiceOfModel(spec: Spec, flags: SettingFlags, isServed: boolean): Pick<Sources, 'flags' | 'picked'> {
  const own = modelOf(spec);
  if (isServed) return { flags, picked: own };
  if (flags.model || !own) return { flags };
  const backend = own.backend && (flags.backend ?? own.backend);
  return { flags: { ...flags, backend: backend ?? flags.backend, model: own.model } };
}

/** How a spec runs here, or a refusal. */
export async function settingsOf(
  spec: Spec,
  flags: SettingFlags,
  given: Omit<Setting, 'sandbox' | 'usesModel'>,
  isServed = false,
): Promise<Settings> {
  const setting = { ...given, sandbox: flags.sandbox, usesModel: usesModel(spec, isServed ? {} : flags) };
  await requireHonoured(spec, setting);

  const { around, config, note } = setting;
  const { maxIterations, subagents, context } = spec.runtime;
  const settings = await newSettings(setting.usesModel ? ['chat'] : [], {
    ...choiceOfModel(spec, flags, isServed),
    config: { ...config, maxRounds: maxIterations },
    env: around.env,
    note,
  });
  const route = settings.routes.chat;
  if (route && isAgent(route)) {
    refuse(spec, [`model: ${route.backend} is an agent CLI, which brings its own tools and cannot wait for approval.`]);
  }
  if (route?.backend === 'anthropic' && spec.model.temperature > HOTTEST_ANTHROPIC) {
    refuse(spec, [`model.temperature: anthropic takes at most ${HOTTEST_ANTHROPIC}.`]);
  }
  if (route?.backend === 'sockudo') note("model.temperature is not sent: over sockudo, that is the worker's choice.");

  const limits = {
    ...settings.limits,
    maxSubagents: subagents.enabled ? subagents.maxParallel : 0,
    // The runbook has no window to stay inside, and could not write a summary.
    compactAt: route && context.compaction.enabled ? context.compaction.thresholdTokens : ('never' as const),
  };
  const routes = route ? { chat: { ...route, temperature: spec.model.temperature } } : {};
  return { ...settings, routes, limits, sandbox: confinementOf(spec, setting) };
}

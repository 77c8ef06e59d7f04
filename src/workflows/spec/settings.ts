import type { Spec } from '../../config/spec.ts';
import { newSettings, type SettingFlags, type Settings } from '../../execution/settings.ts';
import { isAgent } from '../../models/backends.ts';
import type { ModelFlags } from '../../models/routes.ts';
import { confinementOf, refuse, requireHonoured, type Setting } from './honour.ts';

const HOTTEST_ANTHROPIC = 1;

export const backendOf = ({ model: { provider } }: Spec): string =>
  ({ 'openai-compatible': 'openai-compat', 'azure-openai': 'azure' })[provider as string] ?? provider;

export const usesModel = ({ model }: Spec, flags: ModelFlags): boolean =>
  model.provider !== 'runbook' || Boolean(flags.model ?? flags.backend ?? flags.url);

/** The spec's model, as far as the flags leave that open. */
function modelFlags(spec: Spec, flags: ModelFlags): ModelFlags {
  const { provider, id } = spec.model;
  if (flags.model || provider === 'runbook') return {};
  if (provider === 'belay') return id === 'default' ? {} : { model: id };
  return { backend: flags.backend ?? backendOf(spec), model: id };
}

/** How a spec runs here, or a refusal. As everywhere, flags have the last word. */
export async function settingsOf(
  spec: Spec,
  flags: SettingFlags,
  given: Omit<Setting, 'sandbox' | 'usesModel'>,
): Promise<Settings> {
  const setting = { ...given, sandbox: flags.sandbox, usesModel: usesModel(spec, flags) };
  await requireHonoured(spec, setting);

  const { around, config, note } = setting;
  const { maxIterations, subagents, context } = spec.runtime;
  const settings = await newSettings(setting.usesModel ? ['chat'] : [], {
    flags: { ...flags, ...modelFlags(spec, flags) },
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

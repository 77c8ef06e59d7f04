import { loadConfig } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import type { Warn } from '../config/warning.ts';
import { redactedThroughout } from '../core/redacted.ts';
import type { SettingFlags, Settings } from '../execution/settings.ts';
import { settingsOf } from '../workflows/spec/settings.ts';
import type { SpecInput } from '../workflows/spec/spec.ts';
import { removeExpired } from './leftovers.ts';

/** All that a shell needs to store a spec's run. Throws, before anything is stored, where it cannot be honoured. */
export async function specRun(
  host: Host,
  input: SpecInput,
  flags: SettingFlags,
  note: Warn,
): Promise<{ workflow: string; text: string; input: SpecInput; settings: Settings }> {
  const { spec, folder, text } = input;
  const config = loadConfig(host.places, folder, note);
  const settings = await settingsOf(spec, flags, { around: host, folder, config, note }, input.isServed);
  await removeExpired(host);
  const stored = {
    ...input,
    spec: redactedThroughout(spec, host.redact),
    expires: spec.runtime.eventRetentionDays !== undefined,
  };
  return { workflow: 'spec', text: `${spec.slug}: ${text}`, input: stored, settings };
}

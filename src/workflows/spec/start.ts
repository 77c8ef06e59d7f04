import { loadConfig } from '../../project/config.ts';
import type { Warn } from '../../project/warning.ts';
import type { Host } from '../../runtime/host.ts';
import { redactedThroughout } from '../../runtime/redacted.ts';
import type { SettingFlags, Settings } from '../../runtime/settings.ts';
import type { SpecInput } from '../spec.ts';
import { removeExpired } from './keeping.ts';
import { settingsOf } from './settings.ts';

/** All that a shell needs to store a spec's run. Throws, before anything is stored, where it cannot be honoured. */
export async function specRun(
  host: Host,
  input: SpecInput,
  flags: SettingFlags,
  note: Warn,
): Promise<{ workflow: string; text: string; input: SpecInput; settings: Settings }> {
  const { spec, folder, text } = input;
  const config = loadConfig(host.places, folder, note);
  const settings = await settingsOf(spec, flags, { around: host, folder, config, note });
  await removeExpired(host);
  const stored = {
    ...input,
    spec: redactedThroughout(spec, host.redact),
    expires: spec.runtime.eventRetentionDays !== undefined,
  };
  return { workflow: 'spec', text: `${spec.slug}: ${text}`, input: stored, settings };
}

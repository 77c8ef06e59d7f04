import { loadConfig } from '../../../config/config.ts';
import { type Host, openHost } from '../../../config/host.ts';
import { appendTo, type Found, findRun, refuseCancelled } from '../../../core/control.ts';
import { isAtRest } from '../../../core/status.ts';
import { distinctRoutes, revisedSettings, type Settings, settingsIn } from '../../../execution/settings.ts';
import { endpointOf } from '../../../models/endpoint.ts';
import type { Flags } from '../../../program/flags.ts';
import { recheckOf, requestRecheck } from '../../../runs/recheck.ts';
import { note } from '../../../stdio/screen.ts';
import { workflowNamed } from '../../../workflows/workflows.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import { follow, standBy } from '../follow.ts';

export async function resume(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const { id, owner, result } = found.status;
  const { message } = flags;
  refuseCancelled(found.status);
  await workflowNamed(found.status.created.workflow); // A run that cannot go on here must not be left with a message.
  const changesChecks = flags.verify || flags.require || flags.accept || flags.proof === false;
  if (changesChecks && !message && recheckOf(found.status)) return checkAgain(host, flags, found);
  // An escalation with nothing to show came from a step that can be tried again.
  if (!message && isAtRest(found.status) && result) return standBy(host, flags, id);

  const settings = owner ? undefined : await readyToGoOn(host, flags, found);
  if (message) {
    await appendTo(host.store, id, () => ({ type: 'message', text: host.redact(message) }));
    if ((await findRun(host.store, id)).status.owner) {
      note('The run is under way in another process, which will pass your message on.');
      return standBy(host, flags, id);
    }
  }
  return follow(host, flags, id, settings);
}

/** It needs no key, since the checks need no model. */
async function checkAgain(host: Host, flags: Flags, found: Found): Promise<number> {
  const settings = await settingsFor(host, flags, found);
  await requireSandbox(host, settings.sandbox);
  await requestRecheck(host, found.status.id, settings);
  return follow(host, flags, found.status.id);
}

/** A run's own settings, changed where the flags say so. */
export function settingsFor(host: Host, flags: Flags, { entries, status }: Found): Promise<Settings> {
  const { folder } = status.created.input as { folder: string };
  // The config matters only to a flag that names one of its backends.
  const config = flags.model ? loadConfig(host.places, folder, note) : {};
  return revisedSettings(settingsIn(entries), { flags, config, env: host.env, note });
}

/** Refuses, before anything is stored, a run that would stop at once for want of a key or a sandbox. */
async function readyToGoOn(host: Host, flags: Flags, found: Found): Promise<Settings> {
  const settings = await settingsFor(host, flags, found);
  for (const route of distinctRoutes(settings)) if (route.url) endpointOf(route, host);
  if (!['chat', 'review', 'spec'].includes(found.status.created.workflow)) await requireSandbox(host, settings.sandbox);
  return settings;
}

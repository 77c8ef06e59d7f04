import { type Host, openHost } from '../../../config/host.ts';
import { type Found, findRun } from '../../../core/find.ts';
import { hasWorkLeft, requireReady } from '../../../runs/drive.ts';
import { checkSandbox, settingsFor } from '../../../runs/launch.ts';
import { recheckOf, requestRecheck, requireAccepted, sendMessage } from '../../../runs/requests.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note } from '../../../stdio/screen.ts';
import { follow, standBy } from '../follow.ts';

export async function resume(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const { status } = found;
  const { message } = flags;
  if (message) requireAccepted(status, 'message');
  const changesChecks = flags.verify || flags.require || flags.accept || flags.proof === false;
  if (changesChecks && !message && recheckOf(status)) return checkAgain(host, flags, found);
  if (!message && !hasWorkLeft(status)) return standBy(host, flags, status.id);

  const isPassedOn = message && status.owner;
  const settings = isPassedOn ? undefined : await settingsFor(host, { flags, note }, found);
  if (settings) await requireReady(host, status, settings);
  if (message) {
    await sendMessage(host, status.id, message);
    if ((await findRun(host.store, status.id)).status.owner) {
      note('The run is under way in another process, which will pass your message on.');
      return standBy(host, flags, status.id);
    }
  }
  return follow(host, flags, status.id, settings);
}

/** It needs no key, since the checks need no model. */
async function checkAgain(host: Host, flags: Flags, found: Found): Promise<number> {
  const settings = await settingsFor(host, { flags, note }, found);
  await checkSandbox(host, settings);
  await requestRecheck(host, found.status.id, settings);
  return follow(host, flags, found.status.id);
}

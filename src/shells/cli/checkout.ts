import { checkoutOf } from '../../agent/guidance/pins.ts';
import { type Host, openHost } from '../../config/host.ts';
import type { Flags } from '../../program/flags.ts';
import { projectFolder } from '../../runs/create.ts';

/** The host, and the top of the checkout that the command is about. */
export async function openCheckout(flags: Flags): Promise<{ host: Host; folder: string }> {
  const folder = checkoutOf(projectFolder(flags.path));
  return { host: await openHost(flags), folder };
}

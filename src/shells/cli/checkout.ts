import { checkoutOf } from '../../agent/guidance/pins.ts';
import { projectFolder } from '../../config/folders.ts';
import { type Host, openHost } from '../../config/host.ts';
import type { Flags } from '../../stdio/flags.ts';

/** The host, and the top of the checkout that the command is about. */
export async function openCheckout(flags: Flags): Promise<{ host: Host; folder: string }> {
  const folder = checkoutOf(projectFolder(flags.path));
  return { host: await openHost(flags), folder };
}

import { usersConfig } from '../config/config.ts';
import { repoIn } from '../config/delivery-settings.ts';
import type { Host } from '../config/host.ts';
import { fullCheckout, type Wanted } from '../git/full-checkout.ts';
import type { Trees } from '../git/trees.ts';

/** The files of a fetched commit. It goes by the config as it is now, so that a run can be resumed with more left out. */
export function checkOutRepository(host: Host, trees: Trees, wanted: Omit<Wanted, 'leaveOut'>): Promise<string> {
  const { leaveOut } = repoIn(usersConfig(host.places), wanted.repository);
  return fullCheckout(trees, host.env, { ...wanted, leaveOut });
}

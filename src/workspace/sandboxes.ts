import type { Surroundings } from '../config/host.ts';
import type { Confinement } from '../config/sandbox-settings.ts';
import { privatePaths } from '../config/state-folder.ts';
import type { Sandbox } from '../core/sandbox.ts';
import { openSandbox, SandboxUnavailable } from '../sandbox/open.ts';

/** For unattended work: the sandbox that was asked for, or an error with the fix. */
export const requireSandbox = (around: Surroundings, confinement: Confinement): Promise<Sandbox> =>
  openSandbox(confinement.name, { ...confinement, hidden: privatePaths(around), env: process.env });

/** For a chat, which goes on without a sandbox: the policy then asks before every command. */
export async function trySandbox(
  around: Surroundings,
  confinement: Confinement,
  warn: (text: string) => void,
): Promise<Sandbox> {
  try {
    return await requireSandbox(around, confinement);
  } catch (error) {
    // A network policy that the user set is not dropped for want of a sandbox.
    const isRestricted = (confinement.network ?? 'unrestricted') !== 'unrestricted';
    if (!(error instanceof SandboxUnavailable) || isRestricted) throw error;
    warn(`Every command needs your approval, and runs unconfined. ${error.message}`);
    return requireSandbox(around, { name: 'none' });
  }
}

import type { Sandbox } from '../core/sandbox.ts';
import { limited } from './limits.ts';
import type { SandboxOptions } from './options.ts';

export { SandboxUnavailable } from './unavailable.ts';

const SANDBOXES = {
  bubblewrap: async (options) => (await import('./bubblewrap.ts')).openBubblewrap(options),
  seatbelt: async (options) => (await import('./seatbelt.ts')).openSeatbelt(options),
  docker: async (options) => (await import('./container/open.ts')).openContainers('docker', options),
  podman: async (options) => (await import('./container/open.ts')).openContainers('podman', options),
  none: async (options) => (await import('./none.ts')).openNone(options),
} satisfies Record<string, (options: SandboxOptions) => Promise<Sandbox>>;

export type SandboxName = keyof typeof SANDBOXES;

export const SANDBOX_NAMES = Object.keys(SANDBOXES) as [SandboxName, ...SandboxName[]];

export const DEFAULT_SANDBOX: SandboxName = process.platform === 'darwin' ? 'seatbelt' : 'bubblewrap';

/** A sandbox that is known to work here, or else `SandboxUnavailable` with the cause and the fix. */
export const openSandbox = async (name: SandboxName, options: SandboxOptions): Promise<Sandbox> =>
  limited(await SANDBOXES[name](options), options.limits);

import type { Limits, Network } from '../core/sandbox.ts';

export interface SandboxOptions {
  /** The state and config folders. */
  hidden: readonly string[];
  /** The host's environment, of which a command gets only an allowed part. */
  env: NodeJS.ProcessEnv;
  /** For commands that name none. Default: none, where that can be enforced. */
  network?: Network | undefined;
  /** For a container. Default: the one that `belay build-image` makes. */
  image?: string | undefined;
  /** These take the place of the default limits. */
  limits?: Limits | undefined;
}

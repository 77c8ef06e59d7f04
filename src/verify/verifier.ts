import type { VerifySettings } from '../config/verify-settings.ts';
import type { Sandbox } from '../core/sandbox.ts';
import type { History } from '../git/history.ts';
import type { Trees } from '../git/trees.ts';
import type { Source } from './source.ts';

/** What an install of a tree reads. */
export interface Downloads {
  source: Source;
  parts: readonly { dependencies?: { files: ReadonlyMap<string, string | Uint8Array> } | undefined }[];
}

/** Set on a fetch for an agent's tree. See guard.ts. */
export interface Guard {
  /** The user's own tree, whose code is trusted. */
  baseTree: string;
  hosts(): Promise<KnownHosts>;
}

/** The public registries, and the hosts that the user or the base has named. */
export interface KnownHosts {
  hasAddress(url: URL): boolean;
  /** Whether Go may look up this path of a module or package. */
  hasModule(path: string): boolean;
}

/** All that making a receipt needs. It serves one call at a time. */
export interface Verifier {
  /** The user's own folder, which is only ever read. */
  folder: string;
  trees: Trees;
  /** What git shows in each checkout. Results may depend on it, as a version does on a tag. */
  history?: History | undefined;
  sandbox: Sandbox;
  settings: VerifySettings;
  /** Shared by all runs and processes. Entries are made in `scratch` and renamed, so both lie on one file system. */
  cache: string;
  /** This run's own. It may hold the leftovers of a killed process. */
  scratch: string;
  /** The host's environment, read only for the registry, proxy and certificate settings of a fetch. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onProgress(text: string): void;
  /**
   * Set where an agent writes the trees. Throws `SetupError` if this tree's dependencies must not be downloaded, and
   * gives a guard if its code must not have the network.
   */
  vetDownloads?(downloads: Downloads): Promise<Guard | undefined>;
  /** Set where all that each check prints is kept. */
  openLog?: ((title: string) => { write(text: string): void; close(): void }) | undefined;
  /** Gets what a command had printed when `signal` stopped it. */
  onStopped?(output: string): Promise<void>;
}

/** A file or folder of the host that a command may see, at the same path. */
export interface Mount {
  path: string;
  writable: boolean;
  /** Covers a file instead, so that the command can neither read nor change it, whatever else it may see. */
  hidden?: boolean;
  /** A file to show in place of the hidden one, where the sandbox can. */
  standIn?: string;
  /** Keeps a command from renaming the folders above it, and putting something else in its place. */
  pinned?: boolean;
}

/**
 * An allowlist is reached through an HTTP proxy, and holds `example.com` or `*.example.com`, each with an optional
 * `:port`. A loopback or private address must itself be listed, even where an allowed name leads to it.
 */
export type Network = 'none' | 'unrestricted' | { allow: readonly string[] };

/** A service of the host that a command reaches at 127.0.0.1:`port`, whatever its network. */
export interface Port {
  port: number;
  /** A Unix socket on the host. Default: the same port of the host's 127.0.0.1. */
  to?: string;
}

/** The most that a command may use, with all that it starts. */
export interface Limits {
  /** Memory that is in use. Addresses that are only reserved do not count. */
  memoryMb?: number | undefined;
  /** Processes and threads at once. */
  processes?: number | undefined;
  /** Of any one file. A write past it fails, and ends most programs. */
  fileSizeMb?: number | undefined;
}

export type Limit = keyof Limits;

/** A network with nothing in it but the commands that have joined it. */
export interface PrivateNetwork {
  /** The arguments with which the sandbox that made it puts a command in it. */
  join: readonly string[];
  /** How a command starts Node there. */
  node: string;
  close(): Promise<void>;
}

/** What a command has in common with the others of its conversation. */
export interface Shared {
  /** A folder of the host that holds the command's temporary files. */
  scratch?: string;
  network?: PrivateNetwork | undefined;
  /** What each of those that are running uses, by its first process, so that the limits hold for all of them together. */
  usage?: Map<number, Record<'memoryMb' | 'processes', number>>;
}

export interface Command {
  argv: readonly string[];
  cwd: string;
  /** Applied in order, so a later one can make part of an earlier one read-only. */
  mounts: readonly Mount[];
  /** Added to the scrubbed environment. */
  env?: Readonly<Record<string, string>>;
  /** Default: the sandbox's own. */
  network?: Network;
  ports?: readonly Port[];
  /** Where one is lower than the sandbox's own, it holds instead. */
  limits?: Limits;
  timeoutMs: number;
  signal: AbortSignal;
  /** Standard output and error as one stream. Standard input is empty. */
  onOutput(chunk: Buffer): void;
  /** For a person: it gets this process's own input and output instead, and `onOutput` only the sandbox's remarks. */
  attached?: boolean;
  shared?: Shared;
  /** Set for a command that may serve others. It is given a way to ask which TCP ports the command listens on. */
  onStarted?(ports: () => Promise<number[]>): void;
}

/**
 * As in a shell, a missing program exits 127, and a signal gives 128 plus its number. A failure of the sandbox itself
 * gives 126, so that it never passes for a command that ran and failed. `limit` names the limit that stopped the
 * command, as the last line of its output does.
 */
export type Exit = { kind: 'exited'; code: number; limit?: Limit } | { kind: 'timed-out' } | { kind: 'cancelled' };

export interface Sandbox {
  readonly name: string;
  /** False where a command has all of the user's rights. */
  readonly confined: boolean;
  /** The policy for commands that name none. */
  readonly network: Network;
  /** For receipts and cache keys: one line with the name, the network policy and any image's id. */
  readonly identity: string;
  /** Always settles, and by then all that the command started has ended. Nothing outlives this process either. */
  exec(command: Command): Promise<Exit>;
  /** Absent where commands always use the host's network. */
  openNetwork?(): Promise<PrivateNetwork>;
  /** Frees what is kept between commands. The end of this process does so too. */
  close?(): Promise<void>;
}

// What Belay must know of a language. To add one, implement `Toolchain` and list it in toolchains.ts.
import type { Mount } from '../../core/sandbox.ts';
import type { TestOutcome } from '../receipt.ts';
import type { Site } from '../site.ts';
import type { Source } from '../source.ts';
import type { Guard } from '../verifier.ts';

export interface Toolchain {
  name: string;
  /** Globs of its tests, fixtures and settings, beyond those common to all languages. */
  protects: readonly string[];
  /** Globs of vendored code. Such files are protected, except in a folder that had none, as with a new dependency. */
  sealed?: readonly string[];
  /** Whether a file is source that may hold inline tests. It is never frozen, whatever it is called. */
  isSource?(path: string): boolean;
  /** The inline tests that reading finds, for a tree that does not build or whose checks give only exit codes. */
  inlineTests?(source: Source): Promise<InlineTest[]>;
  /** Manifests of which only a part is protected. */
  manifests?: {
    glob: string;
    /** Whether a new manifest can change checks that exist. It is then restored against an empty one. */
    alsoNew?: boolean;
    /** `text` with the protected part as in `frozen`; `text` itself if that is the same. `commands` are the user's. */
    restore(text: string, frozen: string, commands: readonly string[], path: string): string | Promise<string>;
  };
  /** What a tree needs and offers, if it uses this toolchain. Throws `SetupError` for a manifest that is unusable. */
  detect(source: Source, earlier: readonly Check[]): Promise<Plan | Plan[] | undefined>;
  /** Prepares to hear from test runners during one command. It may make `folder`, which lies outside the checkout. */
  listen?(folder: string, checkout: string, source: Source): Listener | undefined;
}

export interface Plan {
  /** Default: its toolchain's. */
  name?: string;
  /** Run in order, in one checkout. */
  checks: Check[];
  dependencies?: Dependencies | undefined;
  /** Shell commands that finish each checkout once it has its dependencies. They have no network, and may fail. */
  prepare?: Script[];
  /** Prints the versions on which dependencies and results depend. */
  versions: string;
  /** For a workspace: its checks package by package, and the packages that each one uses. */
  byPackage?: { checks: Check[]; uses: Map<string, string[]> };
  /** The project's own scripts that a user's command leads to. */
  expand?(command: string): string[];
}

export interface Script {
  /** For `sh`. */
  command: string;
  /** The folder to run in, relative to the project. The root is `.`. */
  package: string;
}

export interface Check extends Script {
  /** With `package`, what identifies it from tree to tree. */
  name: string;
  /** What really runs, where `command` is only how a person would type it. */
  shell?: string;
  /** The shell text that defines it. A script file named there is protected. */
  definition: string[];
  /** Set where it runs no tests. `lint` stands for all that only reads the code: type checkers and formatters too. */
  kind?: 'build' | 'lint';
  /** Set where nothing says that the project runs this check, or with which version. See `excuseOf` in excuse.ts. */
  guessed?: boolean;
  /** See side-projects.ts. */
  isSideProject?: boolean;
}

export type Fetch = (site: FetchSite) => Promise<void>;

export interface FetchSite extends Site {
  /** Set where the tree is an agent's. */
  guard?: Guard | undefined;
  /** With a guard and `runsTree`: the tree to run in place of the agent's. What it adds must be downloaded, and not run. */
  declared?: string | undefined;
  /** To be called where a download failed and the checks go on without it. The result then serves this run alone. */
  onIncomplete?: (() => void) | undefined;
}

export interface Dependencies {
  /** All that a fetch sees of the project, by path. Their hash names the cache entry. */
  files: ReadonlyMap<string, string | Uint8Array>;
  /** Installs into a folder that holds `files`. Throws `SetupError`. */
  fetch: Fetch;
  /** Updates the lock files in such a folder, for a tool whose fetch does not. */
  relock?: Fetch;
  /**
   * The code that a fetch runs with the network, by where it stands, without plain declarations of dependencies. An
   * agent's tree is fetched only if each is empty or as in the base.
   */
  programs?(): Map<string, string> | Promise<Map<string, string>>;
  /** Set where that code may load any file. For an agent's tree, the fetch then only adds to that of the base. */
  runsTree?: boolean;
  /** The folders of a fetch that are cached, and copied to the same place in each checkout. */
  folders: string[];
  /** What commands in a checkout need in order to find them. */
  needs?(checkout: string): Needs;
  /**
   * For a tool that reads its downloads wherever they lie. Their cache entry is then never copied: checkouts get the
   * dependencies that this returns, which hold what is built from the downloads, and mount the entry.
   */
  build?(entry: string): Dependencies;
}

export interface Needs {
  env: Record<string, string>;
  mounts: Mount[];
  /** Goes first in the PATH of a check. */
  bin?: string;
}

export interface Listener extends Needs {
  /** For runners that report on their output. */
  onText?(text: string): void;
  /** After the command: what the runners said, or `undefined` if none started. */
  read(): Report | undefined | Promise<Report | undefined>;
}

export interface Report {
  tests: Test[];
  /** What the runner loads only because it is installed. It leaves out those in `BELAY_PLUGINS_LEFT_OUT`, a JSON list. */
  plugins?: string[];
  /** Whether every runner that started also came to its end. */
  finished: boolean;
  /** Set for what was read off a command's output, where a runner's own report may have the same tests. */
  isFallback?: boolean;
}

export interface Test {
  /** Relative to the project. */
  file: string;
  /** Suites, then the test. Empty for the file as a whole, as when it does not load. */
  path: string[];
  outcome: TestOutcome;
  detail?: string | undefined;
  /** It failed once, and passed on a rerun. */
  flaky?: boolean;
  /** Set where a failure may be named after its error, as in TAP. Such an entry goes away once it is mended. */
  mayBeError?: boolean;
  /** Set where the file is source too, and so must not be frozen. */
  inline?: boolean;
  /** For an inline test: a hash of its code and the test code that it uses, and the files that those are in. */
  code?: { hash: string; files: string[] };
}

export type InlineTest = Pick<Test, 'file' | 'path' | 'code'>;

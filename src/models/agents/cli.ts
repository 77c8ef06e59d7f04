// What Belay needs to know of an agent CLI. An entry only describes: it starts nothing and reads no file.
import type { Usage } from '../../core/messages.ts';
import { AGENT } from '../backends.ts';
import type { Listing } from '../catalogue.ts';
import type { Endpoint } from '../endpoint.ts';
import type { Route } from '../route.ts';

/** What a CLI may do to the workspace. `edit` is changing files without running commands. */
export type Access = 'read' | 'edit' | 'full';

/** One start of a CLI, which ends in one reply. */
export interface Job {
  route: Route;
  /** The URL to use in place of the provider's, ending in `/v1`. */
  relay?: string | undefined;
  role: string;
  /** The role's instructions and the conversation so far. */
  prompt: string;
  access: Access;
  /** Whether Belay's sandbox holds it. */
  confined: boolean;
  /** Of the role's result, if it has one. */
  schema?: object | undefined;
  /** Set on the retry of a result that did not fit. */
  repair?: { error: string; previous: string } | undefined;
  maxRounds: number;
  /** What is left of the run's cost limit. */
  dollars?: number | undefined;
}

export interface Invocation {
  argv: string[];
  /** For standard input. */
  input?: string;
  env?: Record<string, string>;
}

/** Something that a CLI says it has done. */
export type Act =
  | { kind: 'text' | 'notice'; text: string }
  | { kind: 'call'; id: string; name: string; input: unknown }
  | { kind: 'result'; id: string; text: string; failed: boolean }
  | End;

export interface End {
  kind: 'end';
  /** Default: the text since its last call. */
  answer?: string | undefined;
  failure?: string | undefined;
  usage?: Usage | undefined;
  /** The model that answered, where it says. */
  model?: string | undefined;
}

export interface AgentCli {
  program: string;
  /** All that it may reach, unless its route has a URL or its requests are relayed. */
  hosts: readonly string[];
  /** For a CLI whose requests can be relayed: where they go, given any borrowed login, and which paths it needs there. */
  api?: { root(route: Route, login: string | undefined): string; paths: readonly string[] };
  /** What it needs to read besides its program. Default: the folder that the program is installed in. */
  paths?: readonly string[];
  /** Whether it can be given `edit` access. One that cannot gets `read` in its place. */
  editsWithoutCommands?: boolean;
  /** Whose price list holds, for a CLI that counts tokens but no money. */
  vendor?: string;
  /** Seconds of silence after which it is stopped, unless its route says. Default: no limit. */
  timeout?: number;
  /** The variable in which it takes a key. */
  variableFor(key: NonNullable<Endpoint['key']>): string;
  /** A login in its private home: the file that holds it, and how it is made, if that needs no input. */
  login?: { file: string; make?: Invocation };
  /** Fails, or prints one of `rejects`, where it is not logged in. */
  probe?: (Invocation & { rejects: readonly string[] }) | undefined;
  catalogue?: { ask(route: Route): Invocation; read(output: string): Listing[] } | undefined;
  start(job: Job): Invocation;
  /** It prints either one JSON event a line as it works, or its whole reply at the end. */
  output: { event(event: never): Act[] } | { whole(output: string): End };
}

/** The model of a route that leaves the choice to the CLI. */
export const OWN_MODEL = AGENT.defaultModel;

export const modelArguments = ({ model }: Route): string[] => (model === OWN_MODEL ? [] : [`--model=${model}`]);

/** The object that a text is, if it is one. */
export function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

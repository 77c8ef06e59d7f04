export type Env = Readonly<Record<string, string | undefined>>;

export type Protocol = 'openai-chat' | 'openai-responses' | 'anthropic' | 'ollama' | 'sockudo' | 'scripted' | 'agent';

export interface BackendKind {
  name: string;
  protocol: Protocol;
  /** Where it is found unless told otherwise, likeliest first. */
  urls: readonly string[];
  urlVariable?: string;
  /** For a cloud, whose URL depends on the account: the variables that say where, its origins, and the URL. */
  urlFrom?: { variables: string; origins: RegExp; build(env: Env): string | undefined };
  /** The port of a URL that has no scheme and no port. */
  port?: number;
  /** In order of preference. Their values go only to `urls` and to the value of `urlVariable`. */
  keyVariables: readonly string[];
  /** Prints a bearer token, where no key variable is set. */
  keyCommand?: readonly string[];
  /** It has no list of models to ask for. */
  isUnlisted?: boolean;
  /** Its id in the list of prices, where that is not its name. */
  pricedAs?: string;
  /** Its name is also one that models have, or that gateways put before theirs, so it is taken only where that is not meant. */
  isPreset?: boolean;
  /** A path that needs the key, where the list of models does not. */
  keyedPath?: string;
  modelVariable?: string;
  /** Stands for the model where none is named and the server chooses. */
  defaultModel?: string;
  /** The variables that it needs besides a key. */
  needs?: readonly string[];
  /** A vendor's service: it needs a key, and we never pick one of its models for the user. */
  hosted?: boolean;
  /** The command that starts a local server. */
  start?: string;
  /** The seconds of silence after which a request fails, where the usual limit does not suit it. */
  timeout?: number;
  /** What makes it accept tools. */
  toolsFix?: string;
  /** How a user comes by a credential for an agent CLI. */
  keyAdvice?: string;
}

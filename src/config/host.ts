import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { filterOutgoingWith } from '../core/outgoing.ts';
import { type Redact, redactor } from '../core/secrets.ts';
import type { Store } from '../core/store.ts';
import { realPathOf } from '../sandbox/paths.ts';
import { databaseUrlIn, openStore, secretsOfDatabase } from '../store/open.ts';
import { isSecretName, loginsIn } from './credentials.ts';
import { parseDotEnv } from './dot-env.ts';
import { gitLoginsFor } from './git-logins.ts';
import { keyVariables } from './key-variables.ts';
import { findPlaces, type Places } from './places.ts';
import { readText } from './text-file.ts';

/** What this process knows before it takes up any run. */
export interface Surroundings {
  places: Places;
  /** The environment, filled in from the `.env` beside the config. */
  env: NodeJS.ProcessEnv;
  /** A key given by flag. It is never stored. */
  apiKey: string | undefined;
  redact: Redact;
  /** Redacts this variable's value from now on, even if its name does not look like a secret's. */
  conceal(name: string): void;
  /** Redacts these values from now on. */
  concealValues(values: readonly string[]): void;
  /** Every value that is redacted. */
  secrets(): string[];
  /** Whether anything has been redacted yet. */
  hasRedacted(): boolean;
  /** Records that some text was redacted elsewhere, with secrets that this host does not know. */
  noteRedaction(): void;
}

export interface Host extends Surroundings {
  store: Store;
}

export interface HostFlags {
  stateDir?: string;
  config?: string;
  agentsRepo?: string;
  apiKey?: string;
  /** The project's folder. Default: the current one. */
  path?: string;
}

export function surroundings(flags: HostFlags): Surroundings {
  const places = findPlaces(flags, process.env);
  const saved = parseDotEnv(readText(join(places.configFolder, '.env')) ?? '');
  // An empty variable, as CI makes of a secret that is not set, does not hide a saved one.
  const given = Object.entries(process.env).filter(([name, value]) => value?.trim() || !(name in saved));
  const variables = [...Object.entries(saved), ...given];
  const { apiKey, path = '.' } = flags;
  const folder = realPathOf(resolve(path));
  const named = new Set(['NTFY_URL', ...keyVariables(places, folder)]);
  const env = Object.fromEntries(variables);
  const found = new Set([apiKey ?? '', ...secretsOfDatabase(databaseUrlIn(env)), ...gitLoginsFor(folder, env)]);
  const inVariables = (): string[] =>
    [...variables, ...Object.entries(env)].flatMap(([name, value = '']) =>
      named.has(name) || (isSecretName(name) && !isPath(value)) ? value : loginsIn(value),
    );
  // A local database's password is often the name of the project or the user, which every path gives away.
  const ownNames = `${folder}/${places.state}`.split('/');
  const secrets = (): string[] => [...found, ...inVariables()].filter((value) => !ownNames.includes(value));
  let current = redactor(secrets());
  let hasRedacted = false;

  function redact(text: string): string {
    const shown = current(text);
    hasRedacted ||= shown !== text;
    return shown;
  }

  filterOutgoingWith(redact);
  return {
    places,
    env,
    apiKey,
    redact,
    secrets,
    hasRedacted: () => hasRedacted,
    noteRedaction() {
      hasRedacted = true;
    },
    conceal(name) {
      named.add(name);
      current = redactor(secrets());
    },
    concealValues(values) {
      for (const value of values) found.add(value);
      current = redactor(secrets());
    },
  };
}

/** A variable such as `SSH_KEY` often says only where the secret is. */
const isPath = (value: string): boolean => isAbsolute(value) && existsSync(value);

export async function openHost(flags: HostFlags): Promise<Host> {
  const around = surroundings(flags);
  return { ...around, store: await openStore(around.places.state, around.env) };
}

import * as z from 'zod';
import { fold, parseJsonc } from '../../config/jsonc.ts';

/** Values that make sense only together, such as an address and its key: all are carried over, or none. */
export type Group = Record<string, unknown>;

/** Another harness's settings in Belay's terms. Nothing here has been checked or saved yet. */
export interface Conversion {
  /** Keys of the config. An `undefined` one must not be set there. */
  settings: Group[];
  /** Variables for the `.env`. */
  variables: Group[];
  /** What has no equivalent, each with the reason. */
  left: string[];
}

export const NO_EQUIVALENT = 'Belay has no such setting';

/** An object from another program's file, whose keys may be in any letter case. It knows which were never asked for. */
export class Fields {
  readonly #rest: Map<string, [string, unknown]>;

  constructor(value: unknown) {
    const entries = Object.entries(isMap(value) ? value : {}).filter(([, field]) => field !== null);
    this.#rest = new Map(entries.map((entry) => [fold(entry[0]), entry]));
  }

  take(key: string): unknown {
    const [, value] = this.#rest.get(fold(key)) ?? [];
    this.#rest.delete(fold(key));
    return value;
  }

  /** What was not taken, under the names in the file. */
  rest(): [string, unknown][] {
    return [...this.#rest.values()];
  }

  left(prefix = '', reason = NO_EQUIVALENT): string[] {
    return this.rest().map(([key]) => `${prefix}${key}: ${reason}`);
  }
}

export const isMap = (value: unknown): value is Group =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const jsonFields = (text: string, path: string): Fields => new Fields(parseJsonc(text, path, z.looseObject({})));

/** Without what is absent or empty, which in these files means "not set". */
export const given = (values: Group): Group =>
  Object.fromEntries(
    Object.entries(values).filter(([, value]) => value !== undefined && (value as { length?: number }).length !== 0),
  );

/** A group for each value that is given. */
export const singly = (values: Group): Group[] =>
  Object.entries(given(values)).map(([key, value]) => ({ [key]: value }));

/** The default backend. Under it, a model or an address that the user has chosen would mean something else. */
export const defaultBackend = (backend: unknown): Group => ({
  backend,
  model: undefined,
  url: undefined,
  apiKeyEnv: undefined,
});

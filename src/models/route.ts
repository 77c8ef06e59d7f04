import type { Price } from '../config/model-settings.ts';
import type { Manner } from './choices.ts';
import type { Server } from './endpoint.ts';

/** Which model answers, and where. Plain JSON, stored in the journal. */
export interface Route extends Server, Manner {
  /** For the scripted backend, the absolute path of the script. */
  model: string;
  contextLimit?: number | undefined;
  price?: Price | undefined;
}

/** Asks a person which of several backends to use, and gives its name. */
export type Picker = (options: { name: string; about: string }[]) => Promise<string>;

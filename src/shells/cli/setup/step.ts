import type { Surroundings } from '../../../config/host.ts';
import type { ModelChoice } from '../../../config/model-settings.ts';
import type { Dialogue, Option } from '../../../stdio/dialogue.ts';
import type { Flags } from '../../../stdio/flags.ts';

/** One backend's part of `belay setup`. */
export interface Step extends Option {
  /** Whether it looks ready to use on this machine. */
  isFound: boolean;
  /** Asks what the flags leave open. It saves nothing itself. */
  run(context: Context): Promise<SetupResult>;
}

export interface Context extends Surroundings {
  dialogue: Dialogue;
  flags: Flags;
  /** What the config holds now, if it is for this backend. */
  saved: ModelChoice;
}

export interface SetupResult {
  choice: Pick<ModelChoice, 'url' | 'model' | 'apiKeyEnv'>;
  /** For the `.env`, by variable. */
  secrets: Record<string, string>;
  /** The config's new list, where the user has just consented. */
  exposeCredentials?: string[] | undefined;
}

/** The variable that holds the key for a server other than a vendor's. */
export const keyVariableFor = (url: string): string =>
  `BELAY_${new URL(url).host.replace(/\W/g, '_').toUpperCase()}_KEY`;

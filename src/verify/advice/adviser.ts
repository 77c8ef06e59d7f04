import type { VerifySettings } from '../../config/verify-settings.ts';
import type { CiJob } from '../ci/ci.ts';
import type { Advice } from '../receipt.ts';

/** What is known of the project besides the trial. */
export interface Facts {
  settings: VerifySettings;
  /** Whether the tree has this file. */
  isTracked(path: string): boolean;
  /** Whether the user's folder has this file and the tree does not. */
  isIgnored(path: string): boolean;
  ci: readonly CiJob[];
  isRoot: boolean;
}

/** What one failed test or check printed. */
export interface Failure {
  text: string;
  /** The folder of its check. */
  package: string;
  /** The test's file, if it is known. */
  file?: string;
}

export type Adviser = (failure: Failure, facts: Facts) => Advice[];

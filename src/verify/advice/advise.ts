import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { SETUP } from '../check-label.ts';
import { ciJobs } from '../ci/ci.ts';
import type { Advice } from '../receipt.ts';
import type { Source } from '../source.ts';
import type { Trial } from '../trial.ts';
import type { Verifier } from '../verifier.ts';
import { adviceFor } from './advice.ts';

/** The advice for a trial of `source`. Of the user's folder it learns only whether a file exists. */
export async function advise({ folder, settings }: Verifier, source: Source, trial: Trial): Promise<Advice[]> {
  function isIgnored(path: string): boolean {
    try {
      return !source.files.has(path) && lstatSync(join(folder, path)).isFile();
    } catch {
      return false;
    }
  }
  const isTracked = (path: string): boolean => source.files.has(path);
  const advice = adviceFor(trial, {
    settings,
    isTracked,
    isIgnored,
    ci: await ciJobs(source),
    isRoot: process.getuid?.() === 0,
  });
  // A download does have the network, and a set-up that failed says itself what to mend.
  return trial[0]?.name === SETUP.name ? advice.filter(({ kind }) => kind !== 'network') : advice;
}

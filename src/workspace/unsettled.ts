// What a command in the user's folder leaves to be done when it ends. It is written down first, so that the next chat
// in that folder does it if Belay is killed meanwhile.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../config/folders.ts';
import type { Owner } from '../core/events.ts';
import type { Draft } from '../git/draft/draft.ts';
import { isRunning, thisProcess } from '../store/owner.ts';
import type { Survey } from './git-guard.ts';

export interface Unsettled {
  survey?: Survey;
  drafts?: Draft[];
  /** What a sweeper has set aside since. */
  aside?: string[];
}

const RECORD = 'unsettled.json';

export function newCommandFolder(parent: string): string {
  const folder = join(parent, randomUUID());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function writeUnsettled(folder: string, unsettled: Unsettled & { owner?: Owner }): void {
  writeFileSync(join(folder, `${RECORD}.new`), JSON.stringify({ owner: thisProcess(), ...unsettled }));
  renameSync(join(folder, `${RECORD}.new`), join(folder, RECORD));
}

export function readUnsettled(folder: string): (Unsettled & { owner: Owner }) | undefined {
  const file = join(folder, RECORD);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

/** Keeps a folder's files, with nothing more to be done about them. */
export const giveUp = (folder: string): void => renameSync(join(folder, RECORD), join(folder, 'refused.json'));

/** What dead processes have left. The sweeps come first, as they would have. */
export function abandoned(parent: string): (Unsettled & { folder: string })[] {
  const found = namesIn(parent).flatMap((name) => {
    const folder = join(parent, name);
    const record = readUnsettled(folder);
    return record && !isRunning(record.owner) ? { ...record, folder } : [];
  });
  return found.sort((a, b) => Number(!a.survey) - Number(!b.survey));
}

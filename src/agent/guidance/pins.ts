// Every run loads this file, so it loads the rest only where a project has memory or agents.
import { existsSync } from 'node:fs';
import { nearestWith } from '../../config/folders.ts';
import type { Host } from '../../config/host.ts';
import { agentsChoiceFile, guidanceFile, repositoryFolder } from '../../config/state-folder.ts';
import type { Pins } from '../../core/events.ts';
import type { Journal } from '../../core/journal.ts';

/** Guidance belongs to a whole checkout. A folder that lies in none has its own. */
export const checkoutOf = (folder: string): string => nearestWith('.git', folder) ?? folder;

/** What a new run in a folder pins. Throws a `UsageError` if an assigned agent cannot be had. */
export async function pinsFor(host: Host, folder: string | undefined): Promise<Pins | undefined> {
  if (folder === undefined) return undefined;
  const project = folder.startsWith(`${repositoryFolder(host, '')}/`)
    ? await (await import('./clones.ts')).checkoutCloning(host, folder)
    : checkoutOf(folder);
  if (![guidanceFile(host, project), agentsChoiceFile(host)].some(existsSync) && !host.places.agentsRepo)
    return undefined;
  return (await import('./assignments.ts')).currentPins(host, project);
}

/** The pins that hold for a run now. */
export function pinsIn(journal: Journal): Pins | undefined {
  const pins = journal.all('created')[0]?.pins;
  const later = journal.all('pinned').at(-1);
  return later ? { ...pins, memory: later.memory } : pins;
}

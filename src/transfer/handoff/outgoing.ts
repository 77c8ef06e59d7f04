// Decides what of a task may leave this machine in a handoff file.
import { isUtf8 } from 'node:buffer';
import { homedir } from 'node:os';
import type { Host } from '../../config/host.ts';
import { standInsFolder } from '../../config/plain-folders.ts';
import { stateFolder } from '../../config/state-folder.ts';
import type { Entry } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import type { Redact } from '../../core/secrets.ts';
import { realPathOf } from '../../sandbox/paths.ts';
import type { Carried } from './journal.ts';

const WITHHELD = 'The backend failed.';

/** Takes secrets and local paths out of all that is put in a handoff file, and collects its blobs. */
export class Outgoing {
  readonly blobs: Record<string, string> = {};
  /** The new names of blobs whose content had to change. */
  readonly renamed = new Map<string, string>();
  readonly text: Redact;

  constructor(host: Host, folder: string) {
    const state = [...new Set([stateFolder(host), host.places.state])].map(literal).join('|');
    const standIns = [standInsFolder(), realPathOf(standInsFolder())].map(literal).join('|');
    const places: [string, string][] = [
      [`(${state})/runs/\\w+/workspace`, '.'],
      [`(${standIns})/[\\w-]+/workspace`, '.'],
      [state, '<state>'],
      [literal(folder), '<project>'],
      [literal(homedir()), '~'],
    ];
    // A path in a call's arguments may follow an escape such as `\n`.
    const patterns = places.map(
      ([path, name]) => [new RegExp(`(?<=^|[^\\w.-]|\\\\\\w)(${path})(?![\\w-])`, 'g'), name] as const,
    );
    this.text = (text) =>
      this.renamed.get(text) ?? patterns.reduce((rest, [path, name]) => rest.replace(path, name), host.redact(text));
  }

  /** Adds a blob to the file, and gives the name that it has there. */
  blob(content: Uint8Array, { exact = false } = {}): string {
    const bytes = Buffer.from(content);
    const clean = exact || !isUtf8(bytes) ? bytes : Buffer.from(this.text(bytes.toString()));
    const name = hashOf(clean);
    this.blobs[name] = clean.toString('base64');
    return name;
  }
}

const literal = (path: string): string => (path === '/' ? '(?!)' : path.replace(/[^\w/]/g, '\\$&'));

/** A journal without what belongs to this machine: its settings, its processes, and what its backends said of it. */
export function portable(entries: readonly Entry[]): Carried[] {
  let isInTurn = false;
  return entries.map(({ run: _run, seq: _seq, ...entry }): Carried => {
    if (entry.type === 'prompted' || entry.type === 'ended') isInTurn = entry.type === 'prompted';
    switch (entry.type) {
      case 'created':
        return { ...entry, settings: {}, parent: undefined, input: { ...(entry.input as object), folder: undefined } };
      case 'configured':
        return { ...entry, settings: {} };
      case 'moved':
        return { type: 'notice', at: entry.at, text: 'The checkout was moved.' };
      case 'claimed':
        return { ...entry, owner: { pid: 0 } };
      case 'replied':
        return { ...entry, message: { ...entry.message, replay: undefined } };
      case 'notice':
        return isInTurn ? { ...entry, text: 'A notice about the backend was left out.' } : entry;
      case 'ended':
        return entry.ending.kind === 'provider-failure'
          ? { ...entry, ending: { ...entry.ending, reason: WITHHELD } }
          : entry;
      case 'stopped':
        return entry.state === 'paused' || entry.state === 'failed'
          ? { ...entry, reason: undefined, retryAt: undefined }
          : entry;
      default:
        return entry;
    }
  });
}

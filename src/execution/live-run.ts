import type { Host } from '../config/host.ts';
import type { Entry } from '../core/events.ts';
import type { Attend, Run } from '../core/run.ts';
import type { Extensions } from '../tools/extensions.ts';
import type { Settings } from './settings.ts';

/** How a shell follows a run. Only entries are stored; the rest is for screens. */
export interface Observer {
  onEntry(entry: Entry): void;
  onText(text: string): void;
  onThinking?(text: string): void;
  /** The last lines that the running command has printed. Each takes the place of those before. */
  onOutput?(lines: string): void;
  onProgress(text: string): void;
  onWarning(text: string): void;
  /** Absent where there is nobody to ask. */
  attend?: Attend | undefined;
  /** Set by a shell that stays open between a chat's turns, and ends its background commands when it closes. */
  staysOpen?: boolean;
  /** Given by a shell that keeps a chat's extensions open between turns. */
  extensions?: () => Promise<Extensions>;
}

/** A run that this process owns, with all that a workflow needs to move it on. */
export interface LiveRun {
  id: string;
  run: Run;
  host: Host;
  /** As the journal last gave them: a person may change them while the run is under way. */
  readonly settings: Settings;
  observer: Observer;
  /** Registers clean-up for when the run stops, since the process may live on. */
  defer(free: () => Promise<unknown>): void;
  /** Set for a subagent, whose settings and budget are its parent's. */
  parent?: LiveRun | undefined;
}

export interface Workflow<Input = never> {
  /** Raise this when an older Belay would misread the journals that the workflow now writes. */
  version: number;
  /** Whether a shared store holds all that it needs, so that any machine can go on with it. */
  travels?: boolean;
  /** It never returns. It ends by halting at a gate or a rest, from where the run can always be taken further. */
  perform(live: LiveRun, input: Input): Promise<never>;
  /** Called each time that the run has stopped. It may no longer append. */
  afterwards?(live: LiveRun, input: Input): Promise<void>;
}

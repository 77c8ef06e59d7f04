// These shapes are stored format: see docs/durability.md before changing one.
import type { AssistantMessage, Attachment, Usage } from './messages.ts';
import type { Conclusion, Sighting, ToolResult, ToolSpec } from './tool-result.ts';

export type State = 'queued' | 'running' | Stop['state'];

/** Why a run has stopped, for code to decide by. Its `reason` says the same to a person. */
export type StopCause =
  // Every state but `paused` has one cause.
  | 'gate'
  | 'finished'
  | 'needs-person'
  | 'error'
  | 'cancelled'
  // A run pauses for one of these.
  | 'interrupted'
  | 'owner-died'
  | 'daemon-stopped'
  | 'imported'
  | 'round-limit'
  | 'cost-limit'
  | 'provider-failure'
  | 'quota'
  | 'outage'
  /** Something that the user must mend, such as a missing key. */
  | 'set-up';

/** The causes of the states that have only one. */
export const CAUSE_OF_STATE = {
  waiting: 'gate',
  done: 'finished',
  escalated: 'needs-person',
  failed: 'error',
  cancelled: 'cancelled',
} as const satisfies Record<string, StopCause>;

/** Where an owner left its run. Only a pause has to name its cause. */
export type Stop = StopDetails & ({ state: keyof typeof CAUSE_OF_STATE } | { state: 'paused'; cause: StopCause });

interface StopDetails {
  reason?: string | undefined;
  /** What the workflow has to show, such as an answer or a receipt. */
  result?: object | undefined;
  /** For a pause that needs no person: the ISO time from which a daemon goes on with the run. */
  retryAt?: string | undefined;
}

export interface Owner {
  pid: number;
  /** Tells this process from a later one with the same id, where the system can. */
  birth?: string | undefined;
  /** In a shared store: where `pid` is a process, and the lease that it renews while it lives. */
  machine?: string;
  namespace?: string | undefined;
  lease?: string;
}

export interface Question {
  kind: string;
  title: string;
  /** All that the person needs to decide, such as a command or a diff. */
  detail: string;
  choices: string[];
  /** The run that asks through this one. */
  subagent?: string | undefined;
  /** What the choice `always` would allow from now on. */
  always?: string | undefined;
  /** The host that the run may fetch from, once this is approved. */
  host?: string | undefined;
  /** The whole change that the answer is about, where `detail` only explains it. */
  diff?: string | undefined;
  /** The choices that are refused without words. */
  needsText?: string[] | undefined;
  /** The choices whose words the asker uses. Default: those that need some. With any other, words are a note. */
  takesText?: string[] | undefined;
}

export interface Gate extends Question {
  id: string;
  /** Covers the question as it is shown. */
  hash: string;
}

export interface Answer {
  gate: string;
  choice: string;
  text?: string | undefined;
}

/** What a run's roles are told besides their own instructions. A later change to the project does not alter it. */
export interface Pins {
  /** A version of the project's memory, by its hash. */
  memory?: string | undefined;
  /** Whole definitions, by the role that agent files name. */
  agents?: Record<string, { id: string; version: string; name: string; instructions: string }> | undefined;
}

/** An ending from outside the model. The turn goes on when the run is resumed. */
export interface Interruption {
  kind: 'round-limit' | 'cost-limit' | 'cancelled' | 'provider-failure';
  reason: string;
  /** Set where the provider failed because the account has no quota left. */
  isQuota?: boolean | undefined;
}

/** An ending that finishes the turn for good. */
export type Finish = Conclusion | { kind: 'stuck'; reason: string };

export type Ending = Finish | Interruption;

/** Shortens the first `upTo` messages, as the model sees them. The journal keeps them whole. */
export type Compaction = { upTo: number } & (
  | { how: 'masked' /** Characters left of each tool result. */; keep: number }
  | { how: 'summarised' /** Takes their place. */; text: string; model: string; usage: Usage }
);

export type ConversationEvent = { conversation: string } /** Comes again whenever the role's edition changes. */ & (
  | { type: 'opened'; role: string; instructions: string; tools: readonly ToolSpec[]; edition?: string | undefined }
  /** `turn` marks the start of a turn. `request` is the number of the person's message that this passes on. */
  | {
      type: 'prompted';
      text: string;
      turn?: string;
      request?: number;
      /** The person's own words, where a command file, a file or a hook has added to them. */
      typed?: string | undefined;
      /** Set where a hook has sent the agent back. */
      by?: 'hook';
      attachments?: Attachment[] | undefined;
      seen?: Sighting[] | undefined;
    }
  | { type: 'replied'; model: string; message: AssistantMessage; usage: Usage }
  | { type: 'call-started'; call: string }
  | { type: 'call-finished'; call: string; result: ToolResult }
  /** Between these two an agent CLI is at work: the replies and calls are its own, and its usage comes at the end. */
  | { type: 'agent-started'; agent: string }
  | { type: 'agent-stopped'; model: string; usage: Usage }
  | ({ type: 'compacted' } & Compaction)
  | { type: 'ended'; ending: Ending }
  /**
   * The model no longer sees this turn or any later one. `copies` is a folder with the `files` that went with them,
   * and `unrecorded` are the paths at which their changes stay.
   */
  | { type: 'rewound'; turn: string; files?: string[]; copies?: string | undefined; unrecorded?: string[] }
);

/** What a person asks of a run that is under way or at rest. */
export type Request =
  | { type: 'message'; text: string; attachments?: Attachment[] | undefined }
  /** `onto` is a branch in place of the task's own. `again` is for a patch that has left the folder. */
  | { type: 'approved'; tree: string; onto?: string | undefined; again?: boolean | undefined }
  /** Check the work again under the run's present settings. */
  | { type: 'recheck' }
  /** Summarise a chat. `text` is what to focus on. */
  | { type: 'compact'; text: string }
  /** Take a chat back to before the turn that began with `text`. */
  | { type: 'rewind'; turn: string; text: string; keepFiles: boolean };

export const REQUESTS = ['message', 'approved', 'recheck', 'compact', 'rewind'] as const satisfies Request['type'][];

/** Git objects in a shared store: what the run's earlier packs lack of a tree or a commit. */
export interface Pack {
  tip: string;
  parts: { blob: string }[];
}

/** How the shell line of a hook or a command file ended, and what it wrote. */
export interface ScriptResult {
  status: number | 'timed-out' | 'interrupted' | 'no-sandbox';
  output: string;
  errors: string;
}

export type Event =
  | {
      type: 'created';
      workflow: string;
      version: number;
      title: string;
      input: unknown;
      settings: unknown;
      pins?: Pins | undefined;
      parent?: string;
      /** Set for a subagent: the call of its parent that it serves. */
      call?: string;
      /** In a shared store: the task's folder, which other machines do not have. */
      pack?: Pack | undefined;
    }
  | { type: 'claimed'; owner: Owner }
  | { type: 'configured'; settings: unknown }
  | { type: 'step-started'; step: string }
  | { type: 'step-finished'; step: string; result?: unknown }
  | { type: 'checkpoint'; tree: string }
  | { type: 'packed'; pack: Pack }
  /**
   * Around an agent's work in a folder where a person works too. `path` is the one file that it can change. One with
   * `also` replaces the open one before it, and names the files that count even if they are ignored.
   */
  | { type: 'changing'; turn: string; from: string; path?: string | undefined; also?: string[] | undefined }
  /** `late` says that the work was killed, and the folder looked at only when the run went on. */
  | { type: 'changed'; turn: string; from: string; to: string; path?: string | undefined; late?: boolean | undefined }
  /** Where that work changed files of which Belay has no copy, or may have. `./` is the whole folder. */
  | { type: 'unrecorded'; paths: string[] }
  /** A chat's project just before a turn first changed anything, which the turn's receipt compares with. */
  | { type: 'turn-base'; turn: string; folder: string; tree: string }
  /** A person ran a command of their own in a chat. */
  | { type: 'ran'; text: string; output: string; status: string }
  /** `role` names the conversation that has left this command running. */
  | { type: 'background-started'; role: string; id: number; line: string }
  /** The model has been told that it has ended. */
  | { type: 'background-ended'; id: number }
  /** Around the shell line of a hook or a command file. `purpose` is the hook's event, or the command's name. */
  | { type: 'script-started'; key: string; purpose: string; text: string }
  | { type: 'script-finished'; key: string; result: ScriptResult }
  | { type: 'child-started'; call: string; child: string; task: string }
  /** `entry` is a number in the subagent's own journal: the one that spent this, or its last. */
  | { type: 'child-spent'; child: string; entry: number; model: string; usage: Usage }
  | { type: 'child-finished'; child: string; entry: number; state: State }
  | { type: 'renamed'; title: string }
  /** `memory` is the version that it tells of. */
  | { type: 'notice'; text: string; memory?: string }
  /** The run's roles get this version of the project's memory from here on. */
  | { type: 'pinned'; memory: string }
  /** All before this happened on another machine, and came in a handoff file. */
  | { type: 'imported'; from: string }
  /** The project's checkout was moved. This folder takes the place of the one in the run's input. */
  | { type: 'moved'; folder: string }
  | { type: 'asked'; gate: Gate }
  | ({ type: 'answered' } & Answer)
  /** A run that had finished went on because of the request with this number. */
  | { type: 'reopened'; request: number }
  | { type: 'cancel' }
  /** A person put a finished task away without applying it. */
  | { type: 'discarded' }
  /** A person stopped the work under way. Unlike a cancel, it only pauses the run. */
  | { type: 'pause' }
  /** A person replaced what they had said to the turn of an unfinished step. */
  | { type: 'edited'; step: string; text: string }
  /** Where a workflow has got to, for screens. It never reads this back. */
  | { type: 'progressed'; progress: object }
  /** The one event of a mark, which is a journal of no run. */
  | { type: 'marked'; note?: object | undefined }
  | ({ type: 'stopped'; usage: Usage; state: Stop['state']; cause: StopCause } & StopDetails)
  | Request
  | ConversationEvent;

/** An event as stored: numbered from 1 without gaps, and stamped with an ISO time. */
export type Entry = Event & {
  run: string;
  seq: number;
  at: string;
  /** Where the clock has been set back: a later time that the store already held, and which this came after. */
  after?: string;
};

export type EntryOf<Type extends Event['type']> = Extract<Entry, { type: Type }>;

/** The model and the tokens that an event has used, if any. */
export const spendingIn = (event: Event): { model: string; usage: Usage } | undefined =>
  'model' in event ? event : undefined;

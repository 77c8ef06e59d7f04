import { routeOf } from '../../agent/consult.ts';
import { openExtensions } from '../../agent/extensions.ts';
import { consultInChat } from '../../agent/guidance/remember.ts';
import { loadConfig } from '../../config/config.ts';
import { setAside } from '../../core/backend.ts';
import type { Finish, Stop } from '../../core/events.ts';
import type { Attachment } from '../../core/messages.ts';
import { once } from '../../core/once.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun, Workflow } from '../../execution/live-run.ts';
import { checkoutAround } from '../../git/mounts.ts';
import { isAgent } from '../../models/backends.ts';
import type { Extensions } from '../../tools/extensions.ts';
import type { Track } from '../../tools/tool.ts';
import { usersCheckout } from '../../workspace/checkout.ts';
import ran from '../prompts/chat/ran.md?raw';
import { ASSISTANT, assistant, REPAIR } from './assistant.ts';
import type { Base } from './turn-change.ts';

export interface ChatInput {
  folder: string;
  /** The first message, where the chat began with one. */
  text?: string;
}

interface Said {
  text: string;
  attachments?: Attachment[] | undefined;
  /** Its place in the journal, and that of the message that began the turn before. */
  seq: number;
  previous: number;
  /** Belay's own prompt for a repair, in which the person has said nothing. */
  brief?: (room: number) => string;
}

export function outcomeOf(finish: Finish): Stop {
  if (finish.kind === 'answered') return { state: 'done', result: { answer: finish.text } };
  return { state: 'escalated', reason: 'by' in finish ? finish.reason : `The model is stuck: ${finish.reason}.` };
}

/** A turn's step result. `changed` is set where the turn calls for a receipt, which none did that Belay 0.1 stored. */
type Turned = Finish & { changed?: Base };

/** A conversation in the user's own folder: one turn for each message, and a receipt for each turn that changes code. */
export const chat: Workflow<ChatInput> = {
  version: 3,
  async perform(live, { folder, text }) {
    const { run } = live;
    const take = (key: string, said: Said): Promise<Finish> =>
      withExtensions(live, folder, (own) => turn(live, folder, own, key, said));
    /** The base of the changes that have had no receipt, and for which the person can ask for one. */
    let offered: Base | undefined;

    async function withReceipt(base: Base, answered?: Finish): Promise<Stop> {
      const checked = await (await import('./receipt.ts')).checkTurn(live, {
        base,
        isWanted: answered === undefined,
        isOvertaken: () => isOvertaken(live),
        repair: (brief) => run.step(REPAIR, (key) => take(key, { text: '', brief, seq: 0, previous: 0 })),
      });
      const { finish = answered, receipt } = checked;
      offered = checked.isOffered ? (offered ?? base) : undefined;
      const stop: Stop = finish ? outcomeOf(finish) : { state: 'done' };
      return receipt ? { ...stop, result: { ...stop.result, receipt } } : stop;
    }

    async function answer(said: Said): Promise<Stop> {
      const { changed, ...finish } = await run.step<Turned>('turn', async (key) => ({
        ...(await take(key, said)),
        changed: await changedIn(live, key),
      }));
      if (changed && finish.kind === 'answered') return withReceipt(changed, finish);
      offered ??= changed;
      return outcomeOf(finish);
    }

    let outcome: Stop = text === undefined ? { state: 'done' } : await answer({ text, seq: 0, previous: 0 });
    for (let previous = 0; ; ) {
      const request = await run.rest(
        offered ? { ...outcome, result: { ...outcome.result, isOffered: true } } : outcome,
      );
      outcome = { state: 'done' };
      switch (request.type) {
        case 'message':
          // An editor and the web app have no commands of their own.
          if (offered && request.text.trim() === '/verify') {
            outcome = await withReceipt(offered);
            break;
          }
          outcome = await answer({ ...request, previous });
          previous = request.seq;
          break;
        case 'recheck':
          if (offered) outcome = await withReceipt(offered);
          break;
        case 'compact':
          await run.step('compact', async () => (await import('./compact.ts')).compact(live, request.text));
          break;
        case 'rewind':
          await run.step('rewind', async () => (await import('./changes.ts')).rewind(live, folder, request));
          break;
        case 'approved':
          throw new Error('A chat has no patch to approve.');
      }
    }
  },
};

const baseOf = ({ run }: LiveRun, key: string): Base | undefined =>
  run.journal.all('turn-base').findLast(({ turn }) => turn === key);

/** Records a turn's base just before its first change, so that a turn which only reads needs no snapshot. */
function withBase(live: LiveRun, folder: string, key: string, track: Track | undefined): Track {
  const record = once(
    async () => baseOf(live, key) ?? (await import('./turn-change.ts')).recordBase(live, folder, key),
  );
  return async (work, path) => {
    await record();
    return track ? track(work, path) : work();
  };
}

async function changedIn(live: LiveRun, key: string): Promise<Base | undefined> {
  const base = baseOf(live, key);
  if (!base || !(await (await import('./turn-change.ts')).callsForReceipt(live, base))) return undefined;
  return { folder: base.folder, tree: base.tree };
}

type Lend = () => Promise<Extensions>;

/**
 * Opens the extensions for one turn. A shell that stays open provides its own, so that MCP servers outlast the turn.
 */
async function withExtensions<T>(live: LiveRun, folder: string, use: (lend: Lend) => Promise<T>): Promise<T> {
  const { host, observer } = live;
  if (observer.extensions) return use(observer.extensions);
  const config = loadConfig(host.places, folder, () => {});
  const extensions = await openExtensions(host, folder, config, observer.onWarning);
  return use(async () => extensions).finally(extensions.close);
}

async function turn(live: LiveRun, folder: string, extensions: Lend, key: string, said: Said): Promise<Finish> {
  const chat = live.settings.chat && (await import('./person.ts')).withPerson(live);
  const forUndo = chat && (await (await import('./changes.ts')).tracker(live, folder, key));
  const { brief } = said;
  const track = brief || live.settings.verify.turns === false ? forUndo : withBase(live, folder, key, forUndo);
  const mounts = [...(await checkoutAround(folder)), ...(await extensions()).mounts];
  const workspace = { ...usersCheckout(live, folder, mounts), track };
  const work = (): Promise<Finish> =>
    consultInChat(live, folder, said.text, {
      conversation: ASSISTANT,
      key,
      chat,
      workspace,
      stage: 'chat',
      role: assistant(live, folder, extensions),
      message: { text: brief ? undefined : said.text, commands: async () => (await extensions()).commands() },
      prompt: (room, heard = said.text) => brief?.(room) ?? [...commandsBefore(live, said), heard].join('\n\n'),
      attachments: said.attachments,
      backend: isOvertaken(live) ? setAside : undefined,
    }).finally(workspace.close);
  // An agent CLI makes its own calls, so its changes can be recorded only for the turn as a whole.
  return track && isAgent(routeOf(live, 'chat')) ? track(work) : work();
}

/** What the person ran themselves since the last turn began. */
const commandsBefore = ({ run }: LiveRun, { seq, previous }: Said): string[] =>
  run.journal
    .all('ran')
    .filter((entry) => entry.seq > previous && entry.seq < seq)
    .map(({ text, status, output }) => fill(ran, { text, status, output }));

/** Whether an earlier owner left the open turn unfinished, and the person has asked for something else since. */
export function isOvertaken({ run }: LiveRun): boolean {
  const claims = run.journal.all('claimed');
  const began = run.journal.all('reopened').at(-1) ?? claims[0];
  return (began?.seq ?? 0) < (claims.at(-1)?.seq ?? 0) && run.pendingRequests().length > 0;
}

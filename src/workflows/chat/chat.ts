import { routeOf } from '../../agent/consult.ts';
import { openExtensions } from '../../agent/extensions.ts';
import { consultInChat } from '../../agent/guidance/remember.ts';
import { loadConfig } from '../../config/config.ts';
import { setAside } from '../../core/backend.ts';
import type { Finish, Stop } from '../../core/events.ts';
import type { Attachment } from '../../core/messages.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun, Workflow } from '../../execution/live-run.ts';
import { checkoutAround } from '../../git/mounts.ts';
import { isAgent } from '../../models/backends.ts';
import type { Extensions } from '../../tools/extensions.ts';
import { usersCheckout } from '../../workspace/checkout.ts';
import ran from '../prompts/chat/ran.md?raw';
import { ASSISTANT, assistant } from './assistant.ts';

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
}

export function outcomeOf(finish: Finish): Stop {
  if (finish.kind === 'answered') return { state: 'done', result: { answer: finish.text } };
  return { state: 'escalated', reason: 'by' in finish ? finish.reason : `The model is stuck: ${finish.reason}.` };
}

/** A conversation in the user's own folder: one turn for each message. */
export const chat: Workflow<ChatInput> = {
  version: 2,
  async perform(live, { folder, text }) {
    const { run } = live;
    const answer = async (said: Said): Promise<Stop> =>
      outcomeOf(
        await run.step('turn', (key) => withExtensions(live, folder, (own) => turn(live, folder, own, key, said))),
      );

    let outcome: Stop = text === undefined ? { state: 'done' } : await answer({ text, seq: 0, previous: 0 });
    for (let previous = 0; ; ) {
      const request = await run.rest(outcome);
      outcome = { state: 'done' };
      switch (request.type) {
        case 'message':
          outcome = await answer({ ...request, previous });
          previous = request.seq;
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

type Lend = () => Promise<Extensions>;

/** A shell that stays open lends its own, so that MCP servers outlast a turn. */
async function withExtensions<T>(live: LiveRun, folder: string, use: (lend: Lend) => Promise<T>): Promise<T> {
  const { host, observer } = live;
  if (observer.extensions) return use(observer.extensions);
  const config = loadConfig(host.places, folder, () => {});
  const extensions = await openExtensions(host, folder, config, observer.onWarning);
  return use(async () => extensions).finally(extensions.close);
}

async function turn(live: LiveRun, folder: string, extensions: Lend, key: string, said: Said): Promise<Finish> {
  const chat = live.settings.chat && (await import('./person.ts')).withPerson(live);
  const track = chat && (await (await import('./changes.ts')).tracker(live, folder, key));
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
      message: { text: said.text, commands: async () => (await extensions()).commands() },
      prompt: (_, heard = said.text) => [...commandsBefore(live, said), heard].join('\n\n'),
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

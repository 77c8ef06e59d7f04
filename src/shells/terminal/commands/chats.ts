import { loadConfig } from '../../../config/config.ts';
import { oneLine } from '../../../core/clip.ts';
import { UsageError } from '../../../core/errors.ts';
import { folderOf } from '../../../core/status.ts';
import { Session } from '../../../runs/chat-session.ts';
import { deleteChat, findChat, listChats, reopen, usualChat } from '../../../runs/chats.ts';
import { duration } from '../../../views/wording.ts';
import type { Controller } from '../controller.ts';
import { shortPath, table } from '../lines.ts';
import { offerTrust } from '../trust.ts';
import { type Command, split } from './command.ts';

export const CHATS: Command[] = [
  { usage: 'new', summary: 'begin a new chat', needsRest: true, run: beginAnother },
  { usage: 'sessions', summary: 'list the chats, latest first', run: list },
  {
    usage: 'session [delete] ID',
    summary: 'switch to a chat, or delete it, by id or name',
    options: async ({ host }) => ['delete', ...(await listChats(host)).map(({ id }) => id)],
    needsRest: true,
    run(controller, argument) {
      const [word, rest] = split(argument);
      if (word === 'delete') return remove(controller, rest);
      return argument ? open(controller, argument) : list(controller);
    },
  },
  {
    usage: 'rename NAME',
    summary: 'name this chat',
    async run(controller, name) {
      await controller.session.append({ type: 'renamed', title: oneLine(name, 80) });
      controller.say(`This chat is now "${controller.session.title}".`);
    },
  },
];

async function list(controller: Controller): Promise<void> {
  const { host, session } = controller;
  const rows = (await listChats(host)).map((chat) => [
    `${chat.id === session.id ? '*' : ' '} ${chat.id}`,
    `${duration(Math.max(Date.now() - Date.parse(chat.updatedAt), 10_000))} ago`,
    oneLine(chat.title, 50) + (folderOf(chat) === session.folder ? '' : `  (${shortPath(folderOf(chat))})`),
  ]);
  controller.say(rows.length > 0 ? table(rows) : 'There are no chats yet.');
}

function beginAnother(controller: Controller): Promise<void> {
  const { host, session } = controller;
  const settings = { ...session.settings, chat: usualChat(controller.config()) };
  return controller.switchTo(new Session(host, session.folder, settings));
}

async function open(controller: Controller, wanted: string): Promise<void> {
  const { host, session } = controller;
  const chat = await findChat(host, wanted);
  const folder = folderOf(chat);
  if (folder !== session.folder) await offerTrust(host, folder, controller);
  await controller.switchTo(
    await reopen(
      host,
      chat,
      loadConfig(host.places, folder, (text) => controller.warn(text)),
    ),
  );
  controller.say(`This is "${chat.title}", in ${shortPath(folder)}.`, 'faint');
}

async function remove(controller: Controller, wanted: string): Promise<void> {
  const { host } = controller;
  if (!wanted) throw new UsageError('Say which chat to delete, by its id or name.');
  const { id, title } = await findChat(host, wanted);
  if (!(await controller.confirm(`Delete ${id} "${title}" for good?`))) return;
  await deleteChat(host, id);
  if (id === controller.session.id) await beginAnother(controller);
  controller.say(`Deleted ${id}.`);
}

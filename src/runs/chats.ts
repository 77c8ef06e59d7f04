// Finding chats, and making one ready for this shell.

import type { Config } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import { findRun, refuseCancelled } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import { latestFirst, listRuns, type Status } from '../core/status.ts';
import { type ChatSettings, type Settings, settingsIn } from '../execution/settings.ts';
import type { ChatInput } from '../workflows/chat/chat.ts';
import { Session } from './chat-session.ts';

export const folderOf = ({ created }: Status): string => (created.input as ChatInput).folder;

/** The one that was last used comes first. */
export async function listChats({ store }: Host): Promise<Status[]> {
  const chats = (await listRuns(store)).filter(({ created }) => created.workflow === 'chat');
  return chats.sort((a, b) => latestFirst(a.recency, b.recency));
}

/** The chat with this name, or whose id starts so. */
export async function findChat(host: Host, wanted: string): Promise<Status> {
  const chats = await listChats(host);
  const key = wanted.toLowerCase();
  const named = chats.filter(({ title }) => title.toLowerCase() === key);
  const [chat, ...others] = named.length > 0 ? named : chats.filter(({ id }) => id.startsWith(key));
  if (!chat) throw new UsageError(`No chat has the name or id "${wanted}". /sessions lists them.`);
  if (others.length === 0) return chat;
  const ids = [chat, ...others].slice(0, 5).map(({ id }) => id);
  throw new UsageError(
    `"${wanted}" fits ${others.length + 1} chats, among them ${ids.join(', ')}. Give more of the id.`,
  );
}

export const usualChat = ({ mode = 'agent', autoCompact = true }: Config): ChatSettings => ({
  mode,
  autoCompact,
  pins: [],
  skills: [],
  revision: 0,
});

/** A chat keeps its own settings, but not a rule for commands that the user has removed since. */
export function withRules(settings: Settings, { safeCommands = [], deniedCommands = [] }: Config): Settings {
  return { ...settings, policy: { ...settings.policy, safeCommands, deniedCommands } };
}

/** `revise` may change the settings that the chat last had. */
export async function reopen(
  host: Host,
  chat: Status,
  config: Config,
  revise: (settings: Settings) => Promise<Settings> | Settings = (settings) => settings,
): Promise<Session> {
  refuseCancelled(chat);
  const { entries } = await findRun(host.store, chat.id);
  const stored = withRules(settingsIn(entries), config);
  const settings = await revise({ ...stored, chat: stored.chat ?? { ...usualChat(config), mode: 'agent' } });
  return new Session(host, folderOf(chat), settings, entries);
}

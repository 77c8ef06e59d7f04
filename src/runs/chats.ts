// Finding chats, and making one ready for a shell.
import type { Config } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import { refuseCancelled, refuseOwned } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import { findRun, listRuns } from '../core/find.ts';
import { folderOf, type Row } from '../core/status.ts';
import type { RunFilter } from '../core/store.ts';
import { type ChatSettings, type Settings, settingsIn } from '../execution/settings.ts';
import { Session } from './chat-session.ts';
import { removeRun } from './remove.ts';

/** The one that was last used comes first. */
export const listChats = ({ store }: Host, filter: RunFilter = {}, limit?: number): Promise<Row[]> =>
  listRuns(store, { ...filter, workflows: ['chat'], order: 'last-active' }, limit);

/** The chat with this name, or whose id starts so. */
export async function findChat(host: Host, wanted: string): Promise<Row> {
  const chats = await listChats(host, { search: wanted });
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
  chat: Row,
  config: Config,
  revise: (settings: Settings) => Promise<Settings> | Settings = (settings) => settings,
): Promise<Session> {
  refuseCancelled(chat);
  const { entries } = await findRun(host.store, chat.id);
  const stored = withRules(settingsIn(entries), config);
  const settings = await revise({ ...stored, chat: stored.chat ?? { ...usualChat(config), mode: 'agent' } });
  return new Session(host, folderOf(chat), settings, entries);
}

export async function deleteChat(host: Host, id: string): Promise<void> {
  refuseOwned(await findChat(host, id));
  await removeRun(host, id);
}

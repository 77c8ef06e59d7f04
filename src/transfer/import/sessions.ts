import { existsSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { loadConfig } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { UsageError } from '../../core/errors.ts';
import type { Entry, Event } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import { redactedThroughout } from '../../core/redacted.ts';
import { storable } from '../../core/secrets.ts';
import { newSettings, type Settings } from '../../execution/settings.ts';
import { overlay } from '../../models/choices.ts';
import type { Merged } from './merge.ts';
import { eventsOf, turnsOf } from './session-events.ts';
import type { Session } from './session-file.ts';
import { backendFor } from './tinyharness.ts';

const ID_LENGTH = 10;
const TITLE_LENGTH = 80;

/** Stores a session as a chat at rest, under an id that comes from its own. An import that was cut short goes on. */
export async function importSession(host: Host, session: Session, outcome: Merged): Promise<void> {
  const { meta, messages, damaged } = session;
  const id = (/^[\da-f-]{36}$/i.test(meta.id) ? meta.id.toLowerCase().replaceAll('-', '') : hashOf(meta.id)).slice(
    0,
    ID_LENGTH,
  );
  const turns = turnsOf(messages);
  const text = turns[0]?.[0]?.content;
  if (turns.length === 0) {
    outcome.left.push('the session: you had said nothing in it');
    return;
  }
  const stored = await host.store.read(id);
  if (stored[0] && originOf(stored[0]) !== meta.id)
    throw new UsageError(`Session ${meta.id} would be run ${id}, which is another.`);
  if (stored.some(({ type }) => type === 'stopped' || type === 'claimed')) {
    outcome.present.push(`chat ${id}`);
    return;
  }

  const folder = existsSync(meta.working_dir) ? realpathSync(meta.working_dir) : meta.working_dir;
  // TinyHarness names a session after its folder until the user renames it.
  const name = meta.name && meta.name !== basename(meta.working_dir) ? meta.name : (text ?? '');
  const title = host.redact(name).replace(/\s+/g, ' ').trim().slice(0, TITLE_LENGTH);
  const input = { folder, text: text ?? '', imported: meta.id };
  const created: Event = {
    type: 'created',
    workflow: 'chat',
    version: 1,
    title,
    input,
    settings: await settingsOf(host, session, folder),
  };
  const { events, kept } = eventsOf(turns, meta.model ?? 'unknown');
  for (const [head, event] of [created, ...redactedThroughout(events, host.redact)].entries()) {
    if (head < stored.length) continue;
    const entry = await host.store.append(id, storable(event, host.redact), { head });
    if (!entry) throw new UsageError(`Another process is writing run ${id}. Import again when it has ended.`);
  }

  outcome.carried.push(`chat ${id}`);
  const images = messages.flatMap((message) => message.images ?? []).length;
  const losses = { 'damaged lines': damaged, 'system messages and stray results': messages.length - kept, images };
  outcome.left.push(...Object.entries(losses).flatMap(([what, count]) => (count > 0 ? [`${what}: ${count}`] : [])));
}

const originOf = (entry: Entry): unknown => entry.type === 'created' && (entry.input as { imported?: string }).imported;

/** No server is asked. What the session and the config leave open is settled when the chat goes on. */
async function settingsOf({ places, env }: Host, { meta }: Session, folder: string): Promise<Settings> {
  const config = loadConfig(places, folder, () => {});
  const sources = { flags: {}, config, env, note() {} };
  const backend = backendFor(meta.provider);
  const theirs = backend && { backend, model: meta.model ?? undefined };
  const choice = overlay(overlay({}, config, sources), theirs || undefined, sources);
  const route = { ...choice, backend: choice.backend ?? 'ollama', model: choice.model ?? '' };
  return { ...(await newSettings([], sources)), routes: { chat: route } };
}

import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { oneLine } from '../../../core/clip.ts';
import { UsageError } from '../../../core/errors.ts';
import { listChats } from '../../../runs/chats.ts';
import { toned } from '../../../stdio/screen.ts';
import { typedPath } from '../../../tools/images.ts';
import { duration } from '../../../views/wording.ts';
import { type Act, actsIn } from '../../../workflows/chat/audit.ts';
import type { Controller } from '../controller.ts';
import { shortPath, table, textLines } from '../lines.ts';
import { type Command, oneOf } from './command.ts';

const RECENT_ACTS = 20;
const SCOPES = ['last', 'session', 'clear'] as const;

export const DIAGNOSIS: Command[] = [
  {
    usage: 'output',
    summary: "show the latest tool's output in full",
    run(controller) {
      const { output } = controller.chat.transcript;
      if (!output) throw new UsageError('No tool has run yet.');
      controller.say([[toned('strong', oneLine(output.title, 200))], ...textLines(output.text)]);
    },
  },
  { usage: 'audit [SCOPE]', summary: 'list commands and changes: last, session, clear', options: SCOPES, run: audit },
  { usage: 'debug [PATH]', summary: 'write all that the model sees to a file', run: debug },
];

async function audit(controller: Controller, typed: string): Promise<void> {
  const { host, session } = controller;
  const scope = typed && oneOf(typed, SCOPES);
  const marker = join(host.places.state, 'audit-cleared');
  if (scope === 'clear') {
    writeFileSync(marker, new Date().toISOString());
    return controller.say('/audit now begins here. The journals keep everything until you delete their chats.');
  }
  const cleared = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const acts = scope === 'session' ? actsIn(session.entries) : await latestActs(controller, scope ? 1 : RECENT_ACTS);
  const rows = acts
    .filter(({ at }) => at > cleared)
    .map(({ at, run, allowed, outcome, ms, what }) => [
      new Date(at).toLocaleString('sv').slice(5),
      run.slice(0, 4),
      allowed,
      `${outcome}${ms === undefined ? '' : ` ${duration(ms)}`}`,
      scope === 'last' ? what : oneLine(what, 200),
    ]);
  controller.say(rows.length > 0 ? table(rows) : 'No command has run, and no file was changed.');
}

/** Reads only as many chats as it takes. */
async function latestActs({ host }: Controller, count: number): Promise<Act[]> {
  let acts: Act[] = [];
  for (const { id, updatedAt } of await listChats(host)) {
    if (acts.length === count && Date.parse(updatedAt) < (acts[0] as Act).at) break;
    acts = [...acts, ...actsIn(await host.store.read(id))].sort((a, b) => a.at - b.at).slice(-count);
  }
  return acts;
}

function debug(controller: Controller, typed: string): void {
  const { host, session } = controller;
  const { id, folder, settings, usage, conversation } = session;
  const path = typed
    ? typedPath(typed, folder)
    : join(host.places.state, 'debug', `${id ?? 'chat'}-${Date.now()}.json`);
  if (statSync(path, { throwIfNoEntry: false }))
    throw new UsageError(`${shortPath(path)} is there already. Name a new file.`);
  const dump = { id, folder, settings, usage, ...conversation.opening, messages: conversation.messages };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${host.redact(JSON.stringify(dump, null, 2))}\n`, { mode: 0o600 });
  controller.say(`Wrote ${shortPath(path)}.`);
}

// The commands that another agent runs as its hooks. Each prints one JSON object and exits 0, whatever goes wrong.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { nearestWith, projectFolder } from '../../config/folders.ts';
import { type Host, openHost } from '../../config/host.ts';
import { type Agent, agentNamed, filesOf } from '../../config/stop-hook/agents.ts';
import { hooksAt } from '../../config/stop-hook/installed.ts';
import { oneLine } from '../../core/clip.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { placeOf } from '../../git/place.ts';
import { beginSession, judgeStop, type Session, startOf, tamperedFiles } from '../../runs/hook-sessions.ts';
import { EXIT } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { inert, stderr, stdout } from '../../stdio/screen.ts';
import type { Reply } from '../../workflows/hook/session.ts';
import { answerFor, readEvent } from './contract.ts';

const MOST_IN_LINE = 800;
const UNVERIFIED = 'This work is NOT verified.';

export const start = (flags: Flags, word: string): Promise<number> =>
  respond(flags, word, 'The start of this session could not be recorded.', async (host, session) => {
    await beginSession(host, session);
    return {};
  });

export const stop = (flags: Flags, word: string): Promise<number> =>
  interruptibly((signal) =>
    respond(flags, word, UNVERIFIED, async (host, session) => judgeStop(host, await followed(host, session), signal)),
  );

/** Keeps settings that would take the hook away from applying before the next session. */
export const reload = (flags: Flags, word: string): Promise<number> =>
  respond(flags, word, 'The changed settings could not be checked.', async (host, session) => {
    const files = await tamperedFiles(host, session);
    if (files.length === 0) return {};
    return { toAgent: `Belay's hook was changed in ${files.join(' and ')}. That applies from the next session on.` };
  });

/** A session stays in the folder in which it began, unless the agent has moved into another worktree. */
async function followed(host: Host, session: Session): Promise<Session> {
  const { input } = (await startOf(host, session)) ?? {};
  if (!input || input.folder === session.folder || !existsSync(join(session.folder, '.git'))) return session;
  const place = await placeOf(session.folder);
  return place && place.gitDir !== place.commonDir
    ? { ...session, name: `${session.name}\n${session.folder}` }
    : session;
}

type Action = (host: Host, session: Session) => Promise<Reply>;

async function respond(flags: Flags, word: string, failure: string, act: Action): Promise<number> {
  let agent = agentNamed(word);
  const failed = (error: unknown): Reply => ({
    toPerson: `Belay: ${failure} ${oneLine(messageOf(error), MOST_IN_LINE)}`,
  });
  const replies: Reply[] = [];
  try {
    if (process.stdin.isTTY) throw new UsageError('An agent runs this command. See `belay hook install --help`.');
    const event = readEvent(await readAll(process.stdin));
    const isBorrowed = event.isFromCursor && agent.name !== 'cursor';
    if (isBorrowed) agent = agentNamed('cursor');
    for (const [at, path] of event.isCutShort ? [] : event.folders.entries()) {
      // The agent may have removed the folder that it last stood in.
      const openedIn = projectFolder(nearestWith('.', path), 'The agent named it as its folder.');
      const folder = nearestWith('.git', openedIn) ?? openedIn;
      if (isBorrowed && hasOwnHook(agent, openedIn)) continue;
      const session = {
        agent,
        name: at === 0 ? event.session : `${event.session}\n${folder}`,
        folder,
        openedIn,
        flags,
      };
      const host = await openHost({ ...flags, path: folder });
      replies.push(await act(host, session).catch(failed));
      await host.store.close();
    }
  } catch (error) {
    replies.push(failed(error));
  }
  const joined = (key: keyof Reply): string | undefined =>
    inert(replies.flatMap((reply) => reply[key] ?? []).join('\n\n')) || undefined;
  const reply = { toAgent: joined('toAgent'), toPerson: joined('toPerson') };
  // Cursor has no field for the person, and shows this in its Hooks channel.
  if (agent.name === 'cursor' && reply.toPerson) stderr.print(reply.toPerson);
  stdout.json(answerFor(agent, reply));
  return EXIT.done;
}

const hasOwnHook = (agent: Agent, folder: string): boolean =>
  filesOf(agent, folder, process.env).some((path) => hooksAt(agent, path).length > 0);

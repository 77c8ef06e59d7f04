// Another agent's sessions. The start of each is a mark, and it becomes a run once it stops with something to judge.
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { loadConfig, PROJECT_CONFIG } from '../config/config.ts';
import { nearestWith } from '../config/folders.ts';
import type { Host } from '../config/host.ts';
import { type Agent, filesOf } from '../config/stop-hook/agents.ts';
import { configFingerprint, hookFingerprint, hooksAt } from '../config/stop-hook/installed.ts';
import { UsageError, UserError } from '../core/errors.ts';
import { findRun } from '../core/find.ts';
import { hashOf } from '../core/hash.ts';
import { noteOfMark, setMark } from '../core/marks.ts';
import { storable } from '../core/secrets.ts';
import { isAtRest, type Status } from '../core/status.ts';
import { type SettingFlags, type Settings, settingsWithoutModel } from '../execution/settings.ts';
import { treeAt } from '../git/revision.ts';
import { changedHookFiles, type HookInput, type HookResult, lookAt, type Reply } from '../workflows/hook/session.ts';
import { snapshotForReceipt, treesOfFolder } from '../workspace/working-tree.ts';

const POLL_MS = 200;

/** A session's work in one folder. */
export interface Session {
  agent: Agent;
  /** The agent's own id for it, with whatever tells this folder from the session's others. */
  name: string;
  folder: string;
  /** Where the agent read its project settings. */
  openedIn: string;
  flags: SettingFlags;
}

interface Start {
  input: HookInput;
  settings: Settings;
}

type Named = Pick<Session, 'agent' | 'name'>;

const hashOfSession = ({ agent, name }: Named): string => hashOf(`${agent.name}\n${name}`);
const markOf = (session: Named): string => `hook/${hashOfSession(session)}`;

export const startOf = (host: Host, session: Named): Promise<Start | undefined> =>
  noteOfMark<Start>(host.store, markOf(session));

/** Records the tree and the settings that a session begins with. A resumed session keeps its first record. */
export async function beginSession(host: Host, session: Session, isLate?: boolean): Promise<Start> {
  const known = await startOf(host, session);
  if (known) return known;
  const { agent, folder, openedIn, flags } = session;
  const config = loadConfig(host.places, folder, () => {});
  const settings = settingsWithoutModel(flags, config);
  const now = await snapshotForReceipt(host, folder, settings.secretFiles);
  const files = [...new Set([folder, openedIn].flatMap((each) => filesOf(agent, each, host.env)))];
  const configs = [host.places.configFile, join(nearestWith(PROJECT_CONFIG, folder) ?? folder, PROJECT_CONFIG)];
  const limits = files.flatMap((path) => hooksAt(agent, path)).filter(({ moment }) => moment === 'stop');
  const input: HookInput = {
    agent: agent.name,
    folder,
    base: isLate ? await treeAt(await treesOfFolder(host, folder), folder, now) : now,
    isLate,
    seconds: limits.length > 0 ? Math.min(...limits.map(({ seconds }) => seconds)) : agent.usualTimeout,
    hookFiles: Object.fromEntries(files.map((path) => [path, hookFingerprint(agent, path)])),
    configFiles: Object.fromEntries(configs.map((path) => [path, configFingerprint(path)])),
  };
  await setMark(host.store, markOf(session), storable({ input, settings }, host.redact));
  return (await startOf(host, session)) as Start;
}

/** The agent's settings files in which the hook is no longer as the session began with it. */
export async function tamperedFiles(host: Host, session: Named): Promise<string[]> {
  const start = await startOf(host, session);
  return start ? changedHookFiles(start.input) : [];
}

const resultOf = (status: Status): Partial<HookResult> => status.result ?? {};

/** What to say now that the agent wants to stop. Where nothing is new, nothing is stored. */
export async function judgeStop(host: Host, session: Session, signal: AbortSignal): Promise<Reply> {
  const known = await startOf(host, session);
  const { input, settings } = known ?? (await beginSession(host, session, true));
  const id = hashOfSession(session).slice(0, 10);
  const [look, ids] = await Promise.all([lookAt(host, input, settings), host.store.find(id)]);
  let status = ids.length > 0 ? (await findRun(host.store, id)).status : undefined;
  const settled = status ? resultOf(status).settled : { tree: input.base, changedFiles: [] };
  if (isDeepStrictEqual(look, settled)) {
    if (known) return {};
    throw new UserError('Belay did not see the session begin, and nothing is uncommitted. It checks from here on.');
  }

  const [{ enqueueOnce }, { drive }, { submit }] = await Promise.all([
    import('./create.ts'),
    import('./drive.ts'),
    import('./requests.ts'),
  ]);
  const text = `${session.agent.title} in ${basename(input.folder)}`;
  try {
    if (!status) await enqueueOnce(host, id, { workflow: 'hook', text, input, settings });
    else if (isAtRest(status)) {
      await submit(host, id, 'recheck', (now) => {
        if (!isAtRest(now)) throw new UsageError(`Run ${id} is under way.`);
        return { type: 'recheck' };
      });
    }
    const ignore = (): void => {};
    const observer = { onEntry: ignore, onText: ignore, onProgress: ignore, onWarning: ignore };
    status = await drive(host, id, { observer, signal });
  } catch (error) {
    // An agent runs the user's hook and the project's side by side. The slower one gives the other's answer.
    const isTaken = ({ state }: Status): boolean => state === 'queued' || state === 'running';
    const before = status;
    do {
      await sleep(POLL_MS, undefined, { signal });
      status = (await findRun(host.store, id)).status;
    } while (status.owner);
    if (isTaken(status) || status.updatedAt === before?.updatedAt) throw error;
  }
  const { reply } = resultOf(status);
  if (reply) return reply;
  throw new UserError(`The check is ${status.state}${status.reason ? `: ${status.reason}` : ''} (belay status ${id})`);
}

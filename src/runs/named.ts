// What a person does to a named task from outside, whatever its workflow. None of these moves the run on.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { loadConfig } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import { runFolder, workspaceFolder } from '../config/state-folder.ts';
import { appendTo, refuseCancelled } from '../core/control.ts';
import { messageOf, UsageError, UserError } from '../core/errors.ts';
import type { Entry, EntryOf } from '../core/events.ts';
import { findRun, listRuns } from '../core/find.ts';
import { storable } from '../core/secrets.ts';
import { folderOf, type Row } from '../core/status.ts';
import { distinctRoutes, type Settings, settingsIn } from '../execution/settings.ts';
import { checkoutRoot } from '../git/revision.ts';
import { deleteBranch, forgetWorktree } from '../git/worktree.ts';
import type { Route } from '../models/route.ts';
import { chooseServer } from '../models/routes.ts';
import { remove } from '../verify/site.ts';
import { taskName, withSuffix } from '../workflows/task/name.ts';
import { dropWorkspace } from '../workspace/project.ts';
import { type Named, worktreeOf } from '../workspace/worktree.ts';
import { enqueue } from './create.ts';
import { type Launch, type ModelPick, taskSettings } from './launch.ts';

/** The input of a run, if it is a named task. */
export const namedIn = ({ created: { input } }: Row): Named | undefined =>
  (input as Partial<Named>).branch && (input as Partial<Named>).name ? (input as Named) : undefined;

function requireNamed(status: Row): Named {
  const named = namedIn(status);
  if (!named) throw new UsageError(`Run ${status.id} is not a task with a name and a worktree.`);
  return named;
}

/** The names of a project's tasks. They are in lower case, since a branch is a file, and a disk may ignore case. */
export const namesIn = async (host: Host, folder: string): Promise<Set<string>> =>
  new Set(
    (await listRuns(host.store, { folder, isNamed: true })).flatMap(
      (status) => namedIn(status)?.name.toLowerCase() ?? [],
    ),
  );

/** An automatic name, with a number after it where the project has a task of that name already. */
export async function freeName(host: Host, folder: string, wanted: string): Promise<string> {
  const taken = await namesIn(host, folder);
  let name = wanted;
  for (let n = 2; taken.has(name.toLowerCase()); n++) name = withSuffix(wanted, ` ${n}`);
  return name;
}

export const newBranch = (name: string): string =>
  `belay/${withSuffix(name, '').replaceAll(' ', '-')}-${randomBytes(4).toString('hex')}`;

/** Stores a named task, queued, and gives its id. Its worktree is made when it first runs. */
export async function createNamed<Input extends Omit<Named, 'branch'>>(
  host: Host,
  workflow: string,
  given: Input,
  settings: Settings,
): Promise<string> {
  const { name, folder } = given;
  const { error } = taskName.safeParse(name);
  if (error) throw new UsageError(error.issues[0]?.message);
  if ((await namesIn(host, folder)).has(name.toLowerCase())) {
    throw new UsageError(`This project has a task named "${name}" already. Choose another name.`);
  }
  return enqueue(host, { workflow, text: name, input: { ...given, branch: newBranch(name) }, settings });
}

/** A new task with the same base commit, and the request and the model as they are now. The old one stays as it is. */
export async function startAfresh(host: Host, id: string, launch: Launch, changes: object = {}): Promise<string> {
  await followLaunch(host, id, launch);
  const { entries, status } = await findRun(host.store, id);
  const named = requireNamed(status);
  const taken = await namesIn(host, named.folder);
  const attempt = (n: number): string => withSuffix(named.name.replace(/ attempt \d+$/, ''), ` attempt ${n}`);
  let n = 2;
  while (taken.has(attempt(n).toLowerCase())) n++;
  const settings = { ...(await taskSettings(host, named.folder, launch)), routes: settingsIn(entries).routes };
  const input = { ...named, ...editedRequestIn(entries), ...changes, name: attempt(n) };
  return createNamed(host, status.created.workflow, input, settings);
}

/** A task's first turn begins with its request, so an edit of that turn has replaced the request. */
function editedRequestIn(entries: readonly Entry[]): { task: string } | undefined {
  const first = entries.find((entry) => entry.type === 'edited' || entry.type === 'prompted');
  const step = first?.type === 'edited' ? first.step : first?.turn;
  const edit = entries.findLast((entry): entry is EntryOf<'edited'> => entry.type === 'edited' && entry.step === step);
  return edit && { task: edit.text };
}

/**
 * Deletes a task's journal, reports, branch and worktree for good, if `typed` is its name. Git may refuse the branch, so
 * that goes first and the task is still whole then. The files go last, once nothing shows the task any more.
 */
export async function deleteTask(host: Host, id: string, typed: string): Promise<void> {
  const { status } = await findRun(host.store, id);
  const named = requireNamed(status);
  if (typed.trim() !== named.name) throw new UsageError(`Type the task's name, "${named.name}", to delete it.`);
  const requireStopped = ({ owner }: Row): void => {
    if (owner) throw new UsageError(`"${named.name}" is still running. Stop it first.`);
  };
  requireStopped(status);
  const worktree = worktreeOf(host, status.id, named);
  const hasRepository = existsSync(named.folder) && (await checkoutRoot(named.folder));
  let restoreBranch: (() => Promise<unknown>) | undefined;
  try {
    if (hasRepository) restoreBranch = await deleteBranch(worktree);
    // The cancel keeps any process from taking the task up meanwhile.
    await appendTo(host.store, status.id, (now) => {
      requireStopped(now);
      return { type: 'cancel' };
    });
  } catch (error) {
    await restoreBranch?.();
    throw new UsageError(`${messageOf(error)}\nNothing was deleted.`);
  }
  await host.store.remove(status.id);
  try {
    if (hasRepository) await forgetWorktree(worktree);
    await remove(workspaceFolder(host, status.id));
    dropWorkspace(host, status.id);
    await remove(runFolder(host, status.id));
  } catch {
    throw new UserError(
      `The task is deleted, but some of its files are left in ${worktree.root}. Remove them yourself.`,
    );
  }
}

/** Sets what answers from the next turn on, and takes over the launch's timeouts and signing. Gives the new settings. */
export async function chooseModel(host: Host, id: string, launch: Launch, pick?: ModelPick): Promise<Settings> {
  const { entries, status } = await findRun(host.store, id);
  const folder = ['workshop', 'ticket'].includes(status.created.workflow)
    ? folderOf(status)
    : requireNamed(status).folder;
  const { routes, unsignedCommits, verify } = await taskSettings(host, folder, launch, pick);
  const own = settingsIn(entries);
  const settings = { ...own, routes, unsignedCommits, verify: { ...own.verify, timeout: verify.timeout } };
  await appendTo(host.store, status.id, (now) => {
    refuseCancelled(now);
    return storable({ type: 'configured', settings } as const, host.redact);
  });
  return settings;
}

/**
 * Moves a run's models to the address and key that the shell was started with, where they are on that kind of backend. It
 * holds for a named task, which the shell's flags set up, and for any run that its provider has paused.
 */
export async function followLaunch(host: Host, id: string, launch: Launch): Promise<void> {
  const { flags } = launch;
  if (!flags.url && !(flags.apiKey && flags.backend)) return;
  const { entries, status } = await findRun(host.store, id);
  const own = settingsIn(entries);
  if (status.owner || status.isCancelled || !(namedIn(status) || status.cause === 'provider-failure')) return;
  const { backend, url, key } = await chooseServer({
    ...launch,
    config: loadConfig(host.places, folderOf(status), () => {}),
    env: host.env,
  });
  const isElsewhere = (route: Route): boolean => Boolean(flags.url) && route.url !== url;
  const lacksKey = (route: Route): boolean => route.url === url && key?.from === 'flag' && route.key?.from !== 'flag';
  const isOutdated = (route: Route): boolean => route.backend === backend && (isElsewhere(route) || lacksKey(route));
  const outdated = distinctRoutes(own).find(isOutdated);
  if (!outdated) return;
  const routes = Object.entries(own.routes).map(([stage, route]) => [
    stage,
    isOutdated(route) ? { ...route, url, key } : route,
  ]);
  const settings = { ...own, routes: Object.fromEntries(routes) };
  await appendTo(host.store, status.id, () => storable({ type: 'configured', settings } as const, host.redact));
  await appendTo(host.store, status.id, () => ({
    type: 'notice',
    text: isElsewhere(outdated)
      ? `The model is now asked at ${url}, as --url says.`
      : 'The model is now asked with the key of --api-key.',
  }));
}

import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { makeStandIn, plainPathFor, tidyAfter } from '../config/plain-folders.ts';
import {
  cacheFolder,
  runFolder,
  standInFile,
  standInOf,
  treesFolder,
  workspaceEntry,
  workspaceFolder,
} from '../config/state-folder.ts';
import { once } from '../core/once.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import { oneAtATime } from '../core/slots.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { reportFile } from '../execution/reports.ts';
import { lendGit, objectsMount } from '../git/disposable.ts';
import type { History } from '../git/history.ts';
import { snapshotWorkspace } from '../git/snapshot.ts';
import { checkOut, openTrees, type Trees } from '../git/trees.ts';
import { besideOf } from '../verify/beside.ts';
import type { Verifier } from '../verify/verifier.ts';
import { endBackground } from './background.ts';
import { guarded } from './checkout.ts';
import { followManifests, forgetInstall, hasInstall, install, wasInterrupted } from './installs.ts';
import { hasUnsavedWork, LOST_NOTICE, newsOfLoss } from './lost-work.ts';
import { pinnedHistory, type Start } from './pinned-history.ts';
import { refuseIfQuarantined } from './quarantine.ts';
import { requireSandbox } from './sandboxes.ts';
import { leftOutNote, snapshotUsersFolder, withoutSecretFiles } from './secret-files.ts';
import type { Workspace } from './workspace.ts';
import { broughtByHand, noteSecretFiles, secretNamesOf } from './worktree-secrets.ts';

/** A task's access to its project. Each part opens when a step first needs it, so that a replay costs nothing. */
export interface Project {
  trees: Trees;
  /** The tree of the user's folder: as it came with the run, or else as it is now. */
  snapshot(): Promise<string>;
  /** Names the commit whose history the task sees, where that is not the HEAD of the user's folder. */
  startAt(start: Start): void;
  /** Names the tree whose code an install may run, where the task's base holds an agent's earlier work. */
  trustOnly(tree: () => Promise<string>): void;
  /** Stores a tree, or one commit on top of its `parent`, so that another machine can resume the run. Gives its id. */
  keep(id: string, parent?: string): Promise<string>;
  verifier(): Promise<Verifier>;
  /** The task's private copy of `base`, as the agent left it, or rebuilt from the last checkpoint if it is gone. */
  workspace(base: string): Promise<Workspace>;
  /** The same folder for a role that only reads. Nothing is installed for it. */
  files(base: string): Promise<Workspace>;
  /** Records the workspace as it is now, and gives its tree. */
  checkpoint(base: string): Promise<string>;
  /** Makes the workspace anew with the files of `tree`. What it holds since its last checkpoint is lost. */
  reset(base: string, tree: string): Promise<void>;
}

/** How git works in a workspace. */
export interface WorkspaceGit {
  /** Sets it up, where there is no folder yet. */
  attach(root: string, base: string): Promise<void>;
  /** What an agent's commands must see of it outside the workspace. */
  mounts(root: string): Promise<Mount[]>;
  /** Whether the user's own git reads the workspace's `.git`, which no command may then change. */
  isUsers: boolean;
}

const lentGit = (live: LiveRun, trees: Trees, history: () => Promise<History | undefined>): WorkspaceGit => ({
  attach: async (root, base) => lendGit(trees, base, root, await history()),
  mounts: async () => [trees, ...earlierTrees(live)].map(objectsMount),
  isUsers: false,
});

/** A workspace that was made before its project was moved still reads git's objects where they were then. */
function earlierTrees({ host, run: { journal } }: LiveRun): Trees[] {
  const places = [journal.all('created')[0]?.input as { folder: string }, ...journal.all('moved')];
  const earlier = places.slice(0, -1).map(({ folder }) => ({ gitDir: treesFolder(host, folder) }));
  return earlier.filter(({ gitDir }) => existsSync(gitDir));
}

const STOPPED_LOG = 'stopped-checks.log';

const indexFile = (host: Host, id: string): string => join(runFolder(host, id), 'index');
/** Written last, so that a workspace whose making was cut short is made again. */
const readyFile = (host: Host, id: string): string => join(runFolder(host, id), 'workspace-ready');

export const hasWorkspace = (host: Host, id: string): boolean =>
  existsSync(readyFile(host, id)) && existsSync(workspaceEntry(host, id));

/** Settles where a task's workspace lies. One that has ever been made keeps its place, by which git may know it. */
export function placeWorkspace(host: Host, id: string): void {
  const own = runFolder(host, id);
  mkdirSync(own, { recursive: true });
  if (standInOf(host, id) || [indexFile(host, id), workspaceEntry(host, id)].some(existsSync)) return;
  const plain = plainPathFor(own);
  if (plain !== own) writeFileSync(standInFile(host, id), plain, { flush: true });
}

/** Removes a task's workspace. The next step that needs one rebuilds it from the last checkpoint. */
export function dropWorkspace(host: Host, id: string): void {
  const [entry, plain] = [workspaceEntry(host, id), standInOf(host, id)];
  for (const path of [readyFile(host, id), entry, plain ?? besideOf(entry)]) {
    rmSync(path, { recursive: true, force: true, maxRetries: 10 });
  }
  if (plain) tidyAfter(plain);
}

/** Checks, reviewers and commits get what it holds, so there is none while a file is in quarantine. */
async function snapshotOf(host: Host, id: string, trees: Trees, base: string): Promise<string> {
  refuseIfQuarantined(host, workspaceFolder(host, id));
  return snapshotWorkspace(trees, workspaceFolder(host, id), base, indexFile(host, id), secretNamesOf(host, id));
}

/** The tree of a task's workspace as it is now, if it has one. Any process may ask. */
export const currentTree = async (host: Host, id: string, trees: Trees, base: string): Promise<string | undefined> =>
  hasWorkspace(host, id) ? snapshotOf(host, id, trees, base) : undefined;

/** Makes a task's workspace where there is none, with the files of a tree. `attach` sets git up in it. */
export async function buildWorkspace(
  host: Host,
  id: string,
  trees: Trees,
  tree: string,
  attach: () => Promise<void>,
): Promise<void> {
  placeWorkspace(host, id);
  const plain = standInOf(host, id);
  if (plain) {
    makeStandIn(plain, runFolder(host, id));
    symlinkSync(workspaceFolder(host, id), workspaceEntry(host, id));
  }
  await attach();
  await checkOut(trees, tree, workspaceFolder(host, id), indexFile(host, id));
  writeFileSync(readyFile(host, id), '');
}

export async function openProject(live: LiveRun, folder: string, ownGit?: WorkspaceGit): Promise<Project> {
  const { id, host, run, observer } = live;
  const trees = await openTrees(treesFolder(host, folder));
  let start: Start | undefined;
  let trusted: (() => Promise<string>) | undefined;
  const history = once(() => pinnedHistory(host, id, trees, folder, start));
  const git = ownGit ?? lentGit(live, trees, history);
  placeWorkspace(host, id);
  const root = workspaceFolder(host, id);
  const shared =
    host.store.sharing && (await (await import('./shared-run.ts')).share(live, trees, readyFile(host, id)));
  const unguarded = once(async () => {
    const opened = await requireSandbox(host, live.settings.sandbox);
    live.defer(async () => opened.close?.());
    return withoutSecretFiles(host, { folder, sandbox: opened, settings: live.settings.verify, isShared: git.isUsers });
  });
  const guarding = git.isUsers ? guarded(live, root, unguarded) : undefined;
  const sandbox = guarding?.sandbox ?? unguarded;
  const sealed: Mount[] = git.isUsers ? [{ path: join(root, '.git'), writable: false }] : [];
  const lastCheckpoint = (): string | undefined => run.journal.all('checkpoint').at(-1)?.tree;

  const verifier = async (): Promise<Verifier> => ({
    folder,
    trees,
    history: await history(),
    sandbox: await sandbox(),
    settings: live.settings.verify,
    cache: cacheFolder(host),
    scratch: join(runFolder(host, id), 'scratch'),
    env: host.env,
    signal: run.signal,
    onProgress: observer.onProgress,
    async vetDownloads(downloads) {
      const base =
        (await trusted?.()) ?? run.journal.all('step-finished').find(({ step }) => step === 'snapshot#1')?.result;
      if (typeof base !== 'string' || downloads.source.tree === base) return undefined;
      return (await import('./download-hosts.ts')).vetDownloads(live, await verifier(), base, downloads);
    },
    async onStopped(output) {
      writeFileSync(reportFile(live, STOPPED_LOG), `${host.redact(output)}\n`);
      await run.journal.append({ type: 'notice', text: `What the stopped checks printed is in ${STOPPED_LOG}.` });
    },
  });

  async function build(base: string): Promise<void> {
    dropWorkspace(host, id);
    forgetInstall(runFolder(host, id));
    await buildWorkspace(host, id, trees, lastCheckpoint() ?? base, () => git.attach(root, base));
  }

  async function rebuild(base: string): Promise<void> {
    await build(base);
    const text = 'The workspace was rebuilt from its last checkpoint.';
    if (lastCheckpoint()) await run.journal.append({ type: 'notice', text });
  }

  // A run that travels has a checkpoint after each call, and no workspace on the next machine.
  const hasLostWork = (): boolean => !hasWorkspace(host, id) && !shared?.travels() && hasUnsavedWork(run.journal);

  async function rebuildAfterLoss(base: string): Promise<void> {
    await run.journal.append({ type: 'notice', text: LOST_NOTICE });
    await build(base);
  }

  async function reset(base: string, tree: string): Promise<void> {
    await endBackground(id);
    await run.journal.append({ type: 'checkpoint', tree });
    await build(base);
  }

  async function files(base: string): Promise<Workspace> {
    if (!hasWorkspace(host, id)) await (hasLostWork() ? rebuildAfterLoss(base) : rebuild(base));
    const mounts = [{ path: root, writable: true }, ...sealed, ...(await git.mounts(root))];
    return {
      ...guarding,
      root,
      sandbox,
      mounts,
      settle: async () => [...((await guarding?.settle()) ?? []), ...newsOfLoss(run.journal)],
      checkpoint: shared?.inTurn(() => checkpoint(base)),
      untrackedAmong: git.isUsers ? broughtByHand(run.journal.entries, trees, base) : undefined,
    };
  }

  async function workspace(base: string): Promise<Workspace> {
    const bare = await files(base);
    const target = {
      verifier: { ...(await verifier()), sandbox: withMounts(await sandbox(), root, sealed) },
      folder: root,
      runFolder: runFolder(host, id),
      base,
      snapshot: () => snapshotOf(host, id, trees, base),
    };
    if (wasInterrupted(target.runFolder)) await checkpoint(base).then(() => rebuild(base));
    if (!hasInstall(target.runFolder)) await install(target, base);
    const { needs, update } = await followManifests(target);
    // Subagents share the workspace.
    const inOrder = oneAtATime();
    return { ...bare, env: needs.env, mounts: [...bare.mounts, ...needs.mounts], install: () => inOrder(update) };
  }

  async function checkpoint(base: string): Promise<string> {
    if (hasLostWork()) await rebuildAfterLoss(base);
    if (git.isUsers) await noteSecretFiles(host, id, run.journal.entries, trees, base);
    const tree = (await currentTree(host, id, trees, base)) ?? lastCheckpoint() ?? base;
    if (tree === lastCheckpoint()) return tree;
    if (shared?.travels()) await shared.send(tree);
    await run.journal.append({ type: 'checkpoint', tree });
    return tree;
  }

  async function keep(tip: string, parent?: string): Promise<string> {
    await shared?.send(tip, parent);
    return tip;
  }

  return {
    trees,
    snapshot: async () =>
      run.journal.all('created')[0]?.pack?.tip ??
      keep(
        await snapshotUsersFolder(host, trees, folder, {
          onLeftOut: (names) => observer.onWarning(leftOutNote(names)),
        }),
      ),
    startAt(given) {
      start = given;
    },
    trustOnly(tree) {
      trusted = tree;
    },
    keep,
    verifier,
    files,
    checkpoint,
    reset,
    workspace,
  };
}

/** A sandbox that adds mounts to every command that sees a folder. */
function withMounts(sandbox: Sandbox, folder: string, more: Mount[]): Sandbox {
  if (more.length === 0) return sandbox;
  const exec: Sandbox['exec'] = ({ mounts, ...command }) =>
    sandbox.exec({ ...command, mounts: mounts.some(({ path }) => path === folder) ? [...mounts, ...more] : mounts });
  return { ...sandbox, exec };
}

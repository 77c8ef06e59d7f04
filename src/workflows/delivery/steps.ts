// What a delivery does outside. Each effect is looked up before it is made. Step names and results are stored format.
import { setTimeout as sleep } from 'node:timers/promises';
import { Outage } from '../../core/errors.ts';
import { once } from '../../core/once.ts';
import { redactedThroughout } from '../../core/redacted.ts';
import { Halt } from '../../core/run.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { ensureFetched, fetchClone, remoteFor } from '../../git/clone.ts';
import { commitOnto, push } from '../../git/push.ts';
import { inTrees } from '../../git/trees.ts';
import { accountOf } from '../../services/github/account.ts';
import { type GitHub, GitHubError, openGitHub } from '../../services/github/client.ts';
import { putStatus } from '../../services/github/comments.ts';
import { isWithdrawn } from '../../services/github/issues.ts';
import { defaultBranch, isOpen, type Pull, putPull, requestReview } from '../../services/github/pulls.ts';
import { openProject } from '../../workspace/project.ts';
import { checkOutRepository } from '../../workspace/repository-files.ts';
import type { Task, TaskResult } from '../task/task.ts';
import { type DeliveryInput, markerOf, threadOf } from './input.ts';
import { pullRequestBody, startedText } from './wording.ts';

const RETRY_DELAYS_MS = [500, 1500, 4000];
/** A rate limit that lasts longer pauses the run. */
const LONGEST_WAIT_MS = 90_000;

export interface Delivery extends Task {
  input: DeliveryInput;
  /** A step that talks to GitHub. A short outage starts it again, lookups and all. */
  outside<Result>(name: string, work: (github: GitHub) => Promise<Result>): Promise<Result>;
  /** Makes sure that this machine has the commit that the work began on, even if another machine fetched it. */
  history(): Promise<void>;
  /** The branch that the work began on. */
  origin: string;
  /** The branch that the work goes to. */
  branch: string;
  /** The commit that the next one builds on. */
  head: string;
  pull: Pull | undefined;
}

/** Says that work has started, and fetches what it starts from. */
export async function begin(live: LiveRun, input: DeliveryInput): Promise<Delivery> {
  const { id, host, run } = live;
  const { repository, issue, followUp } = input;
  const client = once(() => openGitHub(host, { signal: run.signal }));
  const outside: Delivery['outside'] = (name, work) =>
    run.step(name, () => patiently(live, async () => work(await client())));

  const thread = threadOf(input);
  const marker = markerOf(id, input);
  if (thread)
    await outside('comment', (github) => putStatus(github, thread, marker, startedText(id)).catch(noted(live)));

  const project = await openProject(live, input.folder);
  let hasFetched = false;
  const { origin, head } = await outside('fetch', async (github) => {
    hasFetched = true;
    const origin = followUp?.pull.branch ?? input.base ?? (await defaultBranch(github, repository));
    const { commit } = await fetchClone(remoteFor(repository, host.env), project.trees, `refs/heads/${origin}`);
    return { origin, head: commit };
  });
  async function history(): Promise<void> {
    if (!hasFetched) await ensureFetched(remoteFor(repository, host.env), project.trees, head);
    hasFetched = true;
  }
  project.startAt({ commit: head, fetch: history });
  // No person has accepted the branch's commits yet, so a download trusts only what came before them.
  const fork =
    followUp &&
    (await outside('merge-base', async (github) => {
      await history();
      const target = `refs/heads/${input.base ?? (await defaultBranch(github, repository))}`;
      const { commit } = await fetchClone(remoteFor(repository, host.env), project.trees, target);
      return String(await inTrees(project.trees, ['merge-base', commit, head])).trim();
    }));
  async function filesOf(commit: string): Promise<string> {
    await history();
    return checkOutRepository(host, project.trees, { repository, commit, trusted: fork });
  }
  const base = await outside('snapshot', async () => project.keep(await filesOf(head)));
  if (fork) project.trustOnly(once(() => filesOf(fork)));
  const pull = followUp?.pull;
  const branch = pull?.branch ?? `${input.branchPrefix}${issue ? `issue-${issue.number}-` : ''}${id}`;
  const task = { live, input, project, base, frozenAt: base, landed: base, deliversDraft: !pull };
  return { ...task, outside, history, origin, branch, head, pull };
}

const titleOf = ({ live }: Delivery): string => live.run.journal.all('created')[0]?.title ?? '';

/** Its id is in the journal before it is pushed, so a retry pushes the very same commit. */
export function commit(task: Delivery, tree: string): Promise<string> {
  const { live, project, head: parent } = task;
  return task.outside('commit', async (github) => {
    const account = await accountOf(github);
    const { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } = live.host.env;
    const author = {
      name: name || (account?.login ?? 'Belay'),
      email: email || (account ? `${account.id}+${account.login}@users.noreply.github.com` : 'belay@localhost'),
    };
    const message = `${titleOf(task)}\n\nBelay-Run: ${live.id}\n`;
    await task.history();
    const change = { from: task.landed, to: tree };
    return project.keep(await commitOnto(project.trees, { parent, change, author, message }), parent);
  });
}

/** Pushes, unless the work is no longer wanted or a person has been at the branch. */
export function pushCommit(task: Delivery, to: string): Promise<{ obstacle?: string }> {
  const { live, input, project, branch, head, pull } = task;
  const { repository, issue } = input;
  return task.outside('push', async (github) => {
    if (!pull && issue && (await isWithdrawn(github, { repository, ...issue }, issue.label))) {
      await live.run.journal.append({ type: 'cancel' });
      throw new Halt({ state: 'cancelled' });
    }
    if (pull && !(await isOpen(github, { repository, ...pull }))) {
      return { obstacle: 'The pull request was closed meanwhile, so nothing was pushed.' };
    }
    await task.history();
    const advance = { branch, from: pull && head, to };
    if (await push(remoteFor(repository, live.host.env), project.trees, advance)) return {};
    return {
      obstacle: `Someone else has changed ${branch} meanwhile, so nothing was pushed. Ask again on the pull request.`,
    };
  });
}

export function propose(task: Delivery, result: TaskResult): Promise<Pull> {
  const { live, input, branch, origin: base } = task;
  return task.outside('propose', (github) => {
    const shown = { id: live.id, usage: live.run.journal.usage, result: redactedThroughout(result, live.host.redact) };
    const [title, body] = [titleOf(task), pullRequestBody(shown, input.issue?.number)];
    const draft = result.draftFor !== undefined;
    return putPull(github, { repository: input.repository, branch, base, title, body, draft });
  });
}

/** Invites the reviewers one at a time, since GitHub refuses a whole list for one bad name. */
export async function requestReviews({ live, input, outside }: Delivery, { number }: Pull): Promise<void> {
  const thread = { repository: input.repository, number };
  for (const reviewer of input.reviewers) {
    await outside('invite', (github) => requestReview(github, thread, reviewer).catch(noted(live)));
  }
}

/** Records GitHub's refusal of something optional, such as a comment, as a notice, so that the work goes on. */
const noted =
  ({ run }: LiveRun) =>
  async (error: unknown): Promise<void> => {
    if (!(error instanceof GitHubError)) throw error;
    await run.journal.append({ type: 'notice', text: error.message });
  };

async function patiently<Result>({ run, observer }: LiveRun, work: () => Promise<Result>): Promise<Result> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Outage) || error.until - Date.now() > LONGEST_WAIT_MS) throw error;
      observer.onProgress(`trying again: ${error.message}`);
      await sleep(Math.max(0, error.until - Date.now()) + delay, undefined, { signal: run.signal });
    }
  }
  return work();
}

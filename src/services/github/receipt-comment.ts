// A pull request's one comment with its receipt, and the label with which a maintainer accepts changed tests.
import { type GitHub, ownerAndRepo, unless } from './client.ts';
import { commentsOn, putStatus, statusesAmong, type Thread } from './comments.ts';

/** What the comment's marker has in place of a run. */
const RECEIPT = 'receipt';
/** The comment's second line, where no text from the repository can stand. */
const ACCEPTED = /^.*\n<!-- belay:accepted commit=(\w+) by=([\w[\]-]+) -->/;

export interface PullRequestEvent extends Thread {
  /** The head commit as it was when the event happened. */
  commit: string;
  labels: string[];
  /** Set where the event is that someone added a label. */
  added?: { label: string; by: string } | undefined;
}

export const hasLabel = (labels: readonly string[], label: string): boolean =>
  labels.some((each) => each.toLowerCase() === label.toLowerCase());

/**
 * The maintainer who put the label on while this commit was the head. A label outlasts a push, so its presence alone
 * says nothing. The comment carries the acceptance on to later events for the same commit.
 */
export async function acceptedBy(github: GitHub, event: PullRequestEvent, label: string): Promise<string | undefined> {
  const { repository, commit, labels, added } = event;
  if (!hasLabel(labels, label)) return undefined;
  if (added && hasLabel([added.label], label)) {
    // Those who only triage can add a label too.
    const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
    const answer = await github.request(route, { ...ownerAndRepo(repository), username: added.by }).catch(unless(404));
    return ['admin', 'maintain', 'write', 'push'].includes(answer?.data.permission ?? '') ? added.by : undefined;
  }
  const comment = (await statusesAmong(github, await commentsOn(github, event))).find(({ run }) => run === RECEIPT);
  const [, accepted, by] = ACCEPTED.exec(comment?.body ?? '') ?? [];
  return accepted === commit ? by : undefined;
}

export function putReceipt(github: GitHub, event: PullRequestEvent, text: string, by?: string): Promise<void> {
  const record = by ? `<!-- belay:accepted commit=${event.commit} by=${by} -->\n` : '';
  return putStatus(github, event, { run: RECEIPT, labelling: 0 }, record + text);
}

/** False once another commit has been pushed, whose own run has the say. */
export async function isStillHead(github: GitHub, { repository, number, commit }: PullRequestEvent): Promise<boolean> {
  const pull = { ...ownerAndRepo(repository), pull_number: number };
  return (await github.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', pull)).data.head.sha === commit;
}

export async function removeLabel(github: GitHub, { repository, number }: Thread, name: string): Promise<void> {
  const label = { ...ownerAndRepo(repository), issue_number: number, name };
  await github.request('DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}', label).catch(unless(404));
}

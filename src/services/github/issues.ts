// Which issues ask for work, and which of their words may enter a prompt.
import { type Repo, trusts } from '../../config/delivery-settings.ts';
import { among } from '../../config/folders.ts';
import { type GitHub, ownerAndRepo, unless } from './client.ts';
import { type Comment, commandIn, commentsOn, looksLikeStatus, statusesAmong, type Thread } from './comments.ts';

export interface Issue {
  number: number;
  html_url: string;
  state: string;
  title: string;
  body?: string | null | undefined;
  user: { login: string } | null;
  labels: (string | { name?: string | undefined })[];
  updated_at: string;
  pull_request?: unknown;
}

interface IssueEvent {
  event: string;
  actor?: { login: string } | null;
  label?: { name: string };
}

export type Reading = {
  /** How many times the issue has had the label, this one included. */
  labelling: number;
  /** The run that the issue's status comment names for this labelling. */
  answeredBy: string | undefined;
} & ({ title: string; task: string } | { refusal: string });

export async function labelledIssues(github: GitHub, { name, label }: Repo): Promise<Issue[]> {
  const query = { ...ownerAndRepo(name), labels: label, state: 'open', direction: 'asc', per_page: 100 } as const;
  const issues = await github.paginate('GET /repos/{owner}/{repo}/issues', query);
  return issues.filter((issue) => !whyNotWanted(issue, label));
}

export const getIssue = async (github: GitHub, { repository, number }: Thread): Promise<Issue> =>
  (
    await github.request('GET /repos/{owner}/{repo}/issues/{issue_number}', {
      ...ownerAndRepo(repository),
      issue_number: number,
    })
  ).data;

/** Why an issue asks for no work, if it does not. */
export function whyNotWanted({ pull_request: pull, state, labels }: Issue, label: string): string | undefined {
  if (pull) return 'is a pull request';
  if (state !== 'open') return 'is closed';
  const names = labels.map((each) => (typeof each === 'string' ? each : (each.name ?? '')));
  return among(names, label) ? undefined : `does not have the label "${label}"`;
}

/** Whether an issue has been closed, unlabelled or deleted. A 404 may only mean a token without rights, and is no proof. */
export async function isWithdrawn(github: GitHub, thread: Thread, label: string): Promise<boolean> {
  const issue = await getIssue(github, thread).catch(unless(410));
  return !issue || whyNotWanted(issue, label) !== undefined;
}

export async function readIssue(github: GitHub, repo: Repo, issue: Issue): Promise<Reading> {
  const query = { ...ownerAndRepo(repo.name), issue_number: issue.number, per_page: 100 };
  const events = (await github.paginate(
    'GET /repos/{owner}/{repo}/issues/{issue_number}/events',
    query,
  )) as IssueEvent[];
  const comments = await commentsOn(github, { repository: repo.name, number: issue.number });
  // Removals are counted, since the event of the latest labelling may lag behind the label, or not exist.
  const removals = events.filter(({ event, label }) => event === 'unlabeled' && among([label?.name ?? ''], repo.label));
  const labelling = removals.length + 1;
  const status = (await statusesAmong(github, comments)).find((each) => each.labelling === labelling);
  const renaming = events.findLast(({ event }) => event === 'renamed');
  const title = !renaming || trusts(repo, renaming.actor) ? issue.title : `Issue ${issue.number}`;
  const trusted = comments.filter((comment) => trusts(repo, comment.user) && !looksLikeStatus(comment));
  return { labelling, answeredBy: status?.run, ...taskOf(repo, { ...issue, title }, trusted) };
}

function taskOf(repo: Repo, issue: Issue, trusted: Comment[]): { title: string; task: string } | { refusal: string } {
  if (trusts(repo, issue.user)) {
    const remarks = trusted.map((each) => `${each.user?.login} added:\n${commandIn(each) ?? each.body ?? ''}`);
    return { title: issue.title, task: paragraphs([issue.title, issue.body, ...remarks]) };
  }
  const task = paragraphs([trusted.map(commandIn).findLast(Boolean)]);
  if (task) return { title: task.replace(/\n.*/s, ''), task };
  return {
    refusal:
      `Its author, ${issue.user?.login ?? 'a deleted user'}, is neither the configured \`owner\` nor in \`includeCollaborators\`. ` +
      'Someone who is can comment `/belay <instructions>`, and Belay will work from that text alone.',
  };
}

/** GitHub's forms end lines with CRLF. */
export const paragraphs = (texts: (string | null | undefined)[]): string =>
  texts
    .flatMap((text) => text?.trim() || [])
    .join('\n\n')
    .replaceAll('\r\n', '\n');

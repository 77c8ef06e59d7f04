// From feedback on Belay's pull requests to queued runs.
import { clip } from '../../core/clip.ts';
import { findRun } from '../../core/find.ts';
import type { Row } from '../../core/status.ts';
import { fill } from '../../core/template.ts';
import type { Settings } from '../../execution/settings.ts';
import type { NewRun } from '../../runs/create.ts';
import { idFor, type Source, TASK_LIMIT } from '../../runs/issues.ts';
import { feedbackOn, type OpenPull } from '../../services/github/feedback.ts';
import type { DeliveryInput } from '../../workflows/delivery/input.ts';
import followUpPrompt from '../../workflows/prompts/follow-up.md?raw';

export const inputOf = ({ created }: Row): DeliveryInput => created.input as DeliveryInput;

export const isUnderWay = ({ state }: Row): boolean => ['queued', 'running', 'waiting', 'paused'].includes(state);

/** By a pull request's URL: the run that opened it, and then its follow-ups. `runs` are newest first. */
export function runsByPull(runs: Row[]): Map<string, Row[]> {
  const families = new Map<string, Row[]>();
  for (const status of runs.toReversed()) {
    const { followUp } = inputOf(status);
    const opened = status.result?.pullRequest;
    if (followUp) families.get(followUp.pull.url)?.push(status);
    else if (opened) families.set(opened, [status]);
  }
  return families;
}

export type FollowUp = { kind: 'new'; id: string; run: NewRun } | { kind: 'exhausted' } | { kind: 'none' };

/** What a pull request's unanswered feedback calls for. It changes nothing. */
export async function considerPull({ host, github, repo }: Source, pull: OpenPull, family: Row[]): Promise<FollowUp> {
  const [first, ...followUps] = family;
  if (!first || family.some(isUnderWay)) return { kind: 'none' };
  const answered = new Set(followUps.flatMap((status) => inputOf(status).followUp?.answers));
  const unanswered = (await feedbackOn(github, repo, pull)).filter(({ key }) => !answered.has(key));
  if (unanswered.length === 0) return { kind: 'none' };
  if (followUps.length >= repo.maxFollowUps) return { kind: 'exhausted' };

  const texts = [];
  for (const { text } of unanswered) texts.push(await text());
  const { created } = (await findRun(host.store, first.id)).status;
  const original = created.input as DeliveryInput;
  const input: DeliveryInput = {
    ...original,
    task: fill(followUpPrompt, { task: original.task, feedback: clip(texts.join('\n\n'), TASK_LIMIT) }),
    issue: undefined,
    followUp: {
      pull: { number: pull.number, url: pull.html_url, branch: pull.head.ref },
      answers: unanswered.map(({ key }) => key),
    },
  };
  const [nth, settings] = [followUps.length + 1, created.settings as Settings];
  const run = { workflow: 'delivery', text: `Follow-up ${nth}: ${first.title}`, input, settings, parent: first.id };
  return { kind: 'new', id: idFor(`${first.id}/${nth}`), run };
}

import type { Question, Stop } from '../../core/events.ts';
import type { Workflow } from '../../execution/live-run.ts';
import type { TaskResult } from '../task/task.ts';
import type { ReviewInput } from './input.ts';
import { links } from './links.ts';
import { changedFiles } from './patches.ts';
import { post } from './post.ts';
import { coverageInWords, placeOf, REVIEWER_LABELS, type Report } from './report.ts';
import { REVIEW_FILE, writeReports } from './reports.ts';
import { ask, pass } from './reviewers.ts';
import { openReview, type ReviewTask, record } from './task.ts';

export interface ReviewResult
  extends Pick<TaskResult, 'answer' | 'review'>,
    Pick<Report, 'opinions' | 'findings' | 'links'> {
  /** A file in the run's report folder. */
  report: string;
}

/** Findings for a pinned change. Once finished, a message is a question, and an empty one reopens it. */
export const review: Workflow<ReviewInput> = {
  version: 1,
  async perform(live, input) {
    const task = await openReview(live, input);
    await record(task, 'diff', () => changedFiles(input));
    await pass(task, input.task);
    if (input.links) await links(task);
    if (input.keepOpen) await discuss(task);

    for (;;) {
      await writeReports(task);
      const request = await live.run.rest(outcomeOf(task.report));
      if (request.type === 'message') await (request.text ? ask(task, request.text) : discuss(task));
    }
  },
};

/** Does what a person chooses, until that is to finish. */
async function discuss(task: ReviewTask): Promise<void> {
  const { live, input } = task;
  for (;;) {
    await writeReports(task);
    const { choice, text = '' } = await live.run.gate(choicesFor(task), { result: resultOf(task.report) });
    const [verb, number] = choice.split('-');
    const finding = task.report.findings.find(({ id }) => id === Number(number));
    if (verb === 'finish') return;
    if (verb === 'ask') await ask(task, text, finding);
    if (verb === 'revise') await pass(task, text);
    if (verb === 'links') await links(task);
    if (verb === 'post' && input.pull && finding) await post(task, input.pull, finding);
  }
}

/** `ask-3` and `post-3` are about finding 3. */
function choicesFor({ input, report: { findings } }: ReviewTask): Question {
  const needsText = ['ask', 'revise', ...findings.map(({ id }) => `ask-${id}`)];
  const unposted = findings.filter(({ path, line, comment }) => input.pull && path && line && !comment?.url);
  return {
    kind: 'review',
    title: 'The review is ready.',
    detail: findings.map((each) => `- ${each.id}. ${each.severity}: ${each.title} ${placeOf(each)}`.trim()).join('\n'),
    choices: ['finish', 'links', ...needsText, ...unposted.map(({ id }) => `post-${id}`)],
    needsText,
  };
}

function resultOf({ opinions, findings, questions, links }: Report): ReviewResult {
  const summaries = opinions.map(
    ({ reviewer, summary, coverage }) => `${REVIEWER_LABELS[reviewer]}: ${summary} ${coverageInWords(coverage)}`,
  );
  const review = { approved: opinions.every(({ approved }) => approved), summary: summaries.join('\n\n') };
  const answers = questions.at(-1)?.answers.map(({ text }) => text);
  return { answer: answers?.join('\n\n'), review, opinions, findings, links, report: REVIEW_FILE };
}

/** Without a verdict, having no findings means nothing. */
function outcomeOf(report: Report): Stop {
  const silent = report.opinions.find(({ approved }) => approved === undefined);
  if (!silent) return { state: 'done', result: resultOf(report) };
  const reason = `The ${silent.reviewer} reviewer came to no verdict. ${silent.summary}`;
  return { state: 'escalated', reason, result: resultOf(report) };
}

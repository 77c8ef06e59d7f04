import type { Question, Stop } from '../../core/events.ts';
import type { Workflow } from '../../execution/live-run.ts';
import { isVersion1, type TaskResult } from '../task/task.ts';
import { findingInWords } from '../task/verdicts.ts';
import type { ReviewInput } from './input.ts';
import { links } from './links.ts';
import { changedFiles } from './patches.ts';
import { post } from './post.ts';
import { canBePosted, coverageInWords, REVIEWER_LABELS, type Report, summaryOfOpinion, verdictsIn } from './report.ts';
import { REVIEW_FILE, writeReports } from './reports.ts';
import { ask, pass } from './reviewers.ts';
import { openReview, type ReviewTask, record } from './task.ts';

export interface ReviewResult
  extends Pick<TaskResult, 'answer' | 'review'>,
    Pick<Report, 'opinions' | 'findings' | 'dismissed' | 'links'> {
  /** A file in the run's report folder. */
  report: string;
}

/** Findings for a pinned change. Once finished, a message is a question, and an empty one reopens it. */
export const review: Workflow<ReviewInput> = {
  version: 2,
  async perform(live, input) {
    const task = await openReview(live, input);
    await record(task, 'diff', () => changedFiles(input));
    await pass(task, input.task);
    if (input.links) await links(task);
    if (input.keepOpen) await discuss(task);

    for (;;) {
      await writeReports(task);
      const request = await live.run.rest(outcomeOf(task.report));
      if (request.type === 'message') await (request.text ? ask(task, request.text) : discuss(task, request.seq));
    }
  },
};

/** Does what a person chooses, until that is to finish. */
async function discuss(task: ReviewTask, since = 0): Promise<void> {
  const { live, input } = task;
  for (let heard = since; ; ) {
    await writeReports(task);
    if (isMessageNext(task, heard)) {
      const message = await live.run.rest(outcomeOf(task.report));
      heard = message.seq;
      if (message.type === 'message' && message.text) await ask(task, message.text);
      continue;
    }
    const answer = await live.run.gate(choicesFor(task), { result: resultOf(task.report), keepsWording: true });
    const { choice, text = '' } = answer;
    heard = live.run.journal.all('answered').findLast(({ gate }) => gate === answer.gate)?.seq ?? heard;
    const [verb, number] = choice.split('-');
    const finding = task.report.findings.find(({ id }) => id === Number(number));
    const { handoffs } = live.run;
    // Words that come with a choice that needs none are a question too.
    const hasQuestion = text.trim() && verb !== 'revise' && verb !== 'dismiss' && !isVersion1(task);
    if (verb === 'ask' || hasQuestion) await ask(task, text, finding);
    if (verb === 'finish') return;
    if (verb === 'revise') await pass(task, text);
    if (verb === 'links') await links(task);
    if (verb === 'dismiss') await record(task, 'dismiss', async () => ({ finding: Number(number), reason: text }));
    // If the review was handed off during that question, nobody here has chosen to post.
    if (verb === 'post' && input.pull && finding && handoffs === live.run.handoffs)
      await post(task, input.pull, finding);
  }
}

/** A question that came while the review was busy does not wait for its end. Messages and answers take their turns. */
function isMessageNext(task: ReviewTask, heard: number): boolean {
  const { journal } = task.live.run;
  const own = new Set(journal.all('asked').flatMap(({ gate }) => (gate.kind === 'review' ? gate.id : [])));
  const answer = journal.all('answered').find(({ seq, gate }) => seq > heard && own.has(gate));
  return !isVersion1(task) && journal.all('message').some(({ seq }) => seq > heard && seq < (answer?.seq ?? Infinity));
}

/** `ask-3`, `dismiss-3` and `post-3` are about finding 3. */
function choicesFor(task: ReviewTask): Question {
  const { opinions, findings, canDismiss } = task.report;
  const isWhole = opinions.every(({ approved }) => approved !== undefined);
  const verbs = canDismiss ? ['ask', 'dismiss'] : ['ask'];
  const needsText = ['ask', 'revise', ...verbs.flatMap((verb) => findings.map(({ id }) => `${verb}-${id}`))];
  const unposted = findings.filter((finding) => task.input.pull && canBePosted(finding));
  const choices = ['finish', 'links', ...needsText, ...unposted.map(({ id }) => `post-${id}`)];
  return {
    kind: 'review',
    title: isWhole ? 'The review is ready.' : 'A reviewer gave no verdict, so a lack of findings means nothing.',
    detail: findings.map((each) => `- ${findingInWords({ ...each, detail: '' })}`).join('\n'),
    choices,
    needsText,
    ...(!isVersion1(task) && { takesText: choices }),
  };
}

function resultOf(report: Report): ReviewResult {
  const { findings, dismissed, questions, links } = report;
  const opinions = verdictsIn(report);
  const summaries = opinions.map(
    (opinion) =>
      `${REVIEWER_LABELS[opinion.reviewer]}: ${summaryOfOpinion(opinion)} ${coverageInWords(opinion.coverage)}`,
  );
  const review = { approved: opinions.every(({ approved }) => approved), summary: summaries.join('\n\n') };
  const answers = questions.at(-1)?.answers.map(({ text }) => text);
  return { answer: answers?.join('\n\n'), review, opinions, findings, dismissed, links, report: REVIEW_FILE };
}

/** Without a verdict, having no findings means nothing. */
function outcomeOf(report: Report): Stop {
  const silent = report.opinions.find(({ approved }) => approved === undefined);
  if (!silent) return { state: 'done', result: resultOf(report) };
  const reason = `The ${silent.reviewer} reviewer came to no verdict. ${silent.summary}`;
  return { state: 'escalated', reason, result: resultOf(report) };
}

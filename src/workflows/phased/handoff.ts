// The last phases, on reviewed code.
import { writeFileSync } from 'node:fs';
import { fill } from '../../core/template.ts';
import { reportFile } from '../../execution/reports.ts';
import { patchBetween } from '../../git/diff.ts';
import type { Receipt } from '../../verify/receipt.ts';
import answers from '../prompts/phased/answer.md?raw';
import { evidenceFor } from '../task/steps.ts';
import { adoptEdits } from './coding.ts';
import { pullRequestText } from './documents.ts';
import { REVIEWS } from './progress.ts';
import type { Questions } from './results.ts';
import { guide, inWords } from './roles.ts';
import { ask, complete, type PhasedTask, type PhaseEnd } from './task.ts';
import { resultOf, textOf, turn } from './turn.ts';

/** The guide asks the person about the finished code, and says what each answer misses. */
export async function walkthrough(task: PhasedTask): Promise<PhaseEnd> {
  const brief = (room: number): Promise<string> => evidenceFor(task, task.receipt as Receipt, room);
  const { finish: opening } = await turn(task, 'walkthrough', guide, { brief });
  const { questions } = resultOf<Questions>(opening);
  if (!questions) {
    task.setback = `The walkthrough is not done, because the guide asked no questions. ${textOf(opening)}`;
    return 'left';
  }
  for (const [at, question] of questions.entries()) {
    const title = `Walkthrough, question ${at + 1} of ${questions.length}`;
    const { choice, text } = await ask(task, 'walkthrough', { title, detail: question });
    if (choice === 'skip') continue;
    const prompt = { brief: () => fill(answers, { question }), said: text };
    const { finish, said: answer = '' } = await turn(task, 'walkthrough', inWords(guide), prompt);
    task.progress.walkthrough.push({ question, answer, feedback: textOf(finish) });
  }
  complete(task, 'walkthrough');
  return 'done';
}

/** Writes the patch and a pull request's description beside the other reports. Nothing is pushed. */
export async function handoff(task: PhasedTask): Promise<PhaseEnd> {
  const { live, project, progress } = task;
  if (!(await adoptEdits(task))) return 'left';
  if (!REVIEWS.every((review) => progress.done.includes(review))) return 'done'; // There was an edit to review.
  progress.pullRequest = await live.run.step('handoff', async () => {
    writeFileSync(reportFile(live, 'change.patch'), await patchBetween(project.trees, task.base, task.landed));
    return live.host.redact(pullRequestText(task, task.receipt as Receipt));
  });
  task.madeAfter.handoff = live.run.handoffs;
  complete(task, 'handoff');
  return 'finished';
}

import type { Workflow } from '../../execution/live-run.ts';
import { CLOSING_NOTE } from '../task/closing-note.ts';
import { isVersion1 } from '../task/task.ts';
import { implement, refactor } from './coding.ts';
import { chat, explore, interview } from './conversations.ts';
import { handoff, walkthrough } from './handoff.ts';
import type { PhasedInput } from './input.ts';
import { stepsOffered, usualStep } from './order.ts';
import { writeReports } from './reports.ts';
import { review } from './reviews.ts';
import { assistant } from './roles.ts';
import { ask, isForeign, type Move, openTask, type PhasedTask, type PhaseEnd, record, type Step } from './task.ts';
import { writeTests } from './tests.ts';
import { turn } from './turn.ts';

const STEPS: Record<Step, (task: PhasedTask, said?: string) => Promise<PhaseEnd>> = {
  chat,
  explore,
  interview,
  tests: (task, said) => writeTests(task, 'failing', said),
  'passing-tests': (task, said) => writeTests(task, 'passing', said),
  implement,
  refactor,
  'code-review': (task) => review(task, 'code-review'),
  'security-review': (task) => review(task, 'security-review'),
  walkthrough,
  handoff,
};

/** From an idea to reviewed commits on a branch of its own, one phase at a time, with a person at each gate. */
export const phased: Workflow<PhasedInput> = {
  version: 2,
  async perform(live, input) {
    const task = await openTask(live, input);
    try {
      for (let move = firstMove(input); ; ) move = await moveAfter(task, await take(task, move));
    } finally {
      await writeReports(task);
    }
  },
};

function firstMove({ kind, expect }: PhasedInput): Move {
  if (kind === 'tests') return { step: expect === 'failing' ? 'tests' : 'passing-tests' };
  return { step: kind === 'feature' ? 'interview' : kind };
}

async function take(task: PhasedTask, { step, said }: Move): Promise<PhaseEnd> {
  task.progress.phase = step === 'passing-tests' ? 'tests' : step;
  await record(task);
  const outcome = await STEPS[step](task, said);
  task.progress.phase = undefined;
  return outcome;
}

async function moveAfter(task: PhasedTask, outcome: PhaseEnd): Promise<Move> {
  if (typeof outcome === 'object') return outcome;
  const usual = usualStep(task);
  if (outcome === 'done' && usual && task.input.pace === 'full') return { step: usual };
  const message = outcome === 'finished' ? await rest(task) : undefined;
  const choices = [...new Set([usual ?? [], stepsOffered(task)].flat())];
  const detail = isVersion1(task) ? '' : (task.setback ?? '');
  task.setback = undefined;
  const { choice, text } = await ask(task, 'next-step', { title: 'Choose the next step.', detail, choices });
  return { step: choice as Step, said: text || message };
}

/** A finished task is reopened by a message, which goes to the step that is chosen next. */
async function rest(task: PhasedTask): Promise<string | undefined> {
  if (task.hasNote && !isVersion1(task)) await turn(task, 'note', assistant, { brief: () => CLOSING_NOTE });
  const { live, progress, answer } = task;
  const receipt = isForeign(task, 'receipt') ? undefined : task.receipt;
  await record(task);
  const request = await live.run.rest({ state: 'done', result: { answer, receipt, commits: progress.commits } });
  return (request.type === 'message' && request.text) || undefined;
}

// The reviewers' turns. They work side by side, each in a conversation that holds nothing of another's.
import { join, posix } from 'node:path';
import { consult } from '../../agent/consult.ts';
import { workspaceFolder } from '../../config/state-folder.ts';
import type { Role } from '../../core/backend.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import type { Finding, ReviewVerdict } from '../../tools/verdict.ts';
import { textOf } from '../phased/turn.ts';
import codePrompt from '../prompts/review/code-reviewer.md?raw';
import documentationPrompt from '../prompts/review/documentation-reviewer.md?raw';
import questionPrompt from '../prompts/review/question.md?raw';
import { reading } from '../task/guards.ts';
import { reviewer, securityReviewer } from '../task/roles.ts';
import { briefed } from '../task/steps.ts';
import { briefFor, patchFolder } from './brief.ts';
import { coverageOf } from './coverage.ts';
import { layOut } from './patches.ts';
import type { NumberedFinding, Opinion, Reviewer } from './report.ts';
import { type ReviewTask, record } from './task.ts';

export const REVIEW_ROLES: Record<Reviewer, Role> = {
  code: { ...reviewer, instructions: fill(codePrompt) },
  security: securityReviewer,
  documentation: { ...reviewer, name: 'documentation-reviewer', instructions: fill(documentationPrompt) },
};

type Seat = Pick<Opinion, 'reviewer' | 'conversation'>;

/** A pass has fresh conversations, so it knows nothing of an earlier one. */
export function pass(task: ReviewTask, given: string): Promise<void> {
  return record(task, 'review', async (step) => {
    const { key, said: focus } = attempt(task, step, given);
    const patches = await task.patches();
    const seats = task.input.reviewers.map((name) => ({ reviewer: name, conversation: `${name}-${key}` }));
    const finishes = await together(task, key, seats, {}, (room) => briefFor(task.input, focus, patches, room));

    const opinions = seats.map((seat, at): Opinion => {
      const finish = finishes[at] as Finish;
      const verdict = finish.kind === 'answered' ? (finish.result as ReviewVerdict | undefined) : undefined;
      const coverage = coverageOf(patches, task.live.run.journal.conversation(seat.conversation).messages);
      const findings = (verdict?.findings ?? []).map((finding) => placed(task, finding));
      return { ...seat, approved: verdict?.approved, summary: textOf(finish), findings, coverage };
    });
    return { focus, opinions };
  });
}

/** A question about a finding goes to the reviewer that made it, and any other to each of them. */
export function ask(task: ReviewTask, given: string, finding?: NumberedFinding): Promise<void> {
  return record(task, 'answer', async (step) => {
    const { key, said: question } = attempt(task, step, given);
    const seats = task.report.opinions.filter((seat) => !finding || seat.reviewer === finding.reviewer);
    await takeBack(task, seats, step, key);
    const about = finding ? `your finding "${finding.title}"` : 'your review';
    const prompt = (): string => fill(questionPrompt, { about, question });
    const finishes = await together(task, key, seats, { resultTool: undefined }, prompt);
    const answers = seats.map((seat, at) => ({ reviewer: seat.reviewer, text: textOf(finishes[at] as Finish) }));
    return { finding: finding?.id, question, answers };
  });
}

/** A person may have stopped the step and changed their words, which makes it another turn. */
function attempt({ live }: ReviewTask, step: string, said: string): { key: string; said: string } {
  const edit = live.run.journal.all('edited').findLast((each) => each.step === step);
  return edit ? { key: `${step}@${edit.seq}`, said: edit.text } : { key: step, said };
}

async function takeBack({ live: { run } }: ReviewTask, seats: Seat[], step: string, key: string): Promise<void> {
  for (const { conversation } of seats) {
    const { turn } = run.journal.conversation(conversation).marks.find(({ turn }) => turn.split('@')[0] === step) ?? {};
    if (turn && turn !== key) await run.journal.append({ type: 'rewound', conversation, turn });
  }
}

/** One turn of each. If one is cut short the others still finish, and a resume asks only that one again. */
async function together(
  task: ReviewTask,
  key: string,
  seats: Seat[],
  change: Partial<Role>,
  prompt: (room: number) => string,
): Promise<Finish[]> {
  const { project, base, input } = task;
  const workspace = await project.files(base);
  layOut(join(workspace.root, patchFolder(input)), await task.patches());
  // Instructions come from the merge base, so that no change can brief its own reviewer.
  const unchanged = { ...task, base: await task.before() };
  // Several streams would run into one another on a screen.
  const live = seats.length > 1 ? { ...task.live, observer: { ...task.live.observer, onText() {} } } : task.live;

  const roles: Role[] = [];
  for (const seat of seats) roles.push({ ...(await briefed(unchanged, REVIEW_ROLES[seat.reviewer])), ...change });
  const speak = async (): Promise<Finish[]> => {
    const turns = seats.map(({ conversation }, at) =>
      consult(live, { key, stage: 'review', role: roles[at] as Role, conversation, workspace, prompt }),
    );
    await Promise.allSettled(turns);
    return Promise.all(turns);
  };
  // A sandbox holds an agent CLI to reading, and a change meanwhile is then the person's own.
  if (live.settings.sandbox.name !== 'none') return speak();
  const finished = await reading(
    task,
    { stage: 'review', conversation: seats[0]?.conversation ?? '', tree: base },
    speak,
  );
  return Array.isArray(finished) ? finished : seats.map(() => finished);
}

/** Models spell a path as a diff does, or from the root of the disk. */
function placed({ live, report }: ReviewTask, finding: Finding): Finding {
  if (!finding.path) return finding;
  const plain = posix.normalize(finding.path.replace(`${workspaceFolder(live.host, live.id)}/`, ''));
  const spellings = [plain, plain.replace(/^[ab]?\//, '')];
  return { ...finding, path: spellings.find((path) => report.files.some((file) => file.path === path)) ?? plain };
}

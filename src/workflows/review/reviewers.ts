// The reviewers' turns. They work side by side, each in a conversation that holds nothing of another's.
import { join, posix } from 'node:path';
import { workspaceFolder } from '../../config/state-folder.ts';
import type { Role } from '../../core/backend.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import type { Finding } from '../../tools/verdict.ts';
import { textOf } from '../phased/turn.ts';
import codePrompt from '../prompts/review/code-reviewer.md?raw';
import documentationPrompt from '../prompts/review/documentation-reviewer.md?raw';
import questionPrompt from '../prompts/review/question.md?raw';
import { presentTurn, turnBegunIn } from '../task/edits.ts';
import { consultReviewers } from '../task/reviewing.ts';
import { reviewer, securityReviewer } from '../task/roles.ts';
import { findingInWords, verdictOf } from '../task/verdicts.ts';
import { briefFor, patchFolder } from './brief.ts';
import { coverageOf } from './coverage.ts';
import { layOut } from './patches.ts';
import { sidesIn } from './post.ts';
import type { NumberedFinding, Opinion, PlacedFinding, Reviewer } from './report.ts';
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
    const { key, edited: focus = given } = presentTurn(task.live.run.journal, step);
    const patches = await task.patches();
    const seats = task.input.reviewers.map((name) => ({ reviewer: name, conversation: `${name}-${key}` }));
    const finishes = await together(task, key, seats, {}, (room) => briefFor(task.input, focus, patches, room));

    const isShown = task.input.pull && (await sidesIn(task, task.input.pull));
    const opinions = seats.map((seat, at): Opinion => {
      const finish = finishes[at] as Finish;
      const verdict = verdictOf(finish);
      const coverage = coverageOf(patches, task.live.run.journal.conversation(seat.conversation).messages);
      const findings = (verdict?.findings ?? []).map((given): PlacedFinding => {
        const finding = placed(task, given);
        return isShown && !isShown(finding) ? { ...finding, isOutsideDiff: true } : finding;
      });
      return { ...seat, approved: verdict?.approved, summary: textOf(finish), findings, coverage };
    });
    const hadVerdict = (name: Reviewer): boolean =>
      task.report.opinions.some(({ reviewer, approved }) => reviewer === name && approved !== undefined);
    const failed = opinions.filter(({ reviewer, approved }) => approved === undefined && hadVerdict(reviewer));
    const failures = Object.fromEntries(failed.map(({ reviewer, summary }) => [reviewer, summary]));
    return { focus, opinions: opinions.filter((each) => !failed.includes(each)), failures, keepsEarlier: true };
  });
}

/** A question about a finding goes to the reviewer that made it, and any other to each of them. */
export function ask(task: ReviewTask, given: string, finding?: NumberedFinding): Promise<void> {
  return record(task, 'answer', async (step) => {
    const { journal } = task.live.run;
    const { key, edited: question = given } = presentTurn(journal, step);
    const seats = task.report.opinions.filter((seat) => !finding || seat.reviewer === finding.reviewer);
    for (const { conversation } of seats) {
      const turn = turnBegunIn(journal, conversation, step);
      if (turn && turn !== key) await journal.append({ type: 'rewound', conversation, turn });
    }
    const prompt = (): string => fill(questionPrompt, { about: subjectOf(finding), question });
    const finishes = await together(task, key, seats, { resultTool: undefined }, prompt);
    const answers = seats.map((seat, at) => ({ reviewer: seat.reviewer, text: textOf(finishes[at] as Finish) }));
    return { finding: finding?.id, question, answers };
  });
}

/** A reviewer's conversation holds only its latest pass, so it is told a finding of an earlier one in full. */
function subjectOf(finding: NumberedFinding | undefined): string {
  if (!finding) return 'your review';
  return finding.isFromEarlierPass
    ? `what an earlier review found: "${findingInWords(finding)}"`
    : `your finding "${finding.title}"`;
}

/** One turn of each reviewer, with the patches laid out for them to read. */
async function together(
  task: ReviewTask,
  key: string,
  seats: Seat[],
  change: Partial<Role>,
  prompt: (room: number) => string,
): Promise<Finish[]> {
  const { project, base, input } = task;
  layOut(join((await project.files(base)).root, patchFolder(input)), await task.patches());
  return consultReviewers(task, {
    key,
    prompt,
    seats: seats.map(({ reviewer, conversation }) => ({
      conversation,
      role: { ...REVIEW_ROLES[reviewer], ...change },
    })),
    tree: base,
    // Instructions come from the merge base, so that no change can brief its own reviewer.
    briefedFrom: await task.before(),
  });
}

/** Models spell a path as a diff does, or from the root of the disk. */
function placed({ live, report }: ReviewTask, finding: Finding): Finding {
  if (!finding.path) return finding;
  const plain = posix.normalize(finding.path.replace(`${workspaceFolder(live.host, live.id)}/`, ''));
  const spellings = [plain, plain.replace(/^[ab]?\//, '')];
  return { ...finding, path: spellings.find((path) => report.files.some((file) => file.path === path)) ?? plain };
}

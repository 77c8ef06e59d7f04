// The steps of a coding task. Their names and results are stored format.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { consult, routeOf } from '../../agent/consult.ts';
import type { Consultation } from '../../agent/consultation.ts';
import type { Stage } from '../../config/model-settings.ts';
import { runFolder } from '../../config/state-folder.ts';
import { clip } from '../../core/clip.ts';
import type { Finish } from '../../core/events.ts';
import { Halt } from '../../core/run.ts';
import { fill } from '../../core/template.ts';
import { attemptsAllowed } from '../../execution/attempts.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { diffBetween, patchFor } from '../../git/diff.ts';
import { needsCodeBlocks } from '../../models/small/choosing.ts';
import { describeAdvice } from '../../verify/advice/config.ts';
import { checkBaseline } from '../../verify/baseline.ts';
import { describeReceipt, nameOf } from '../../verify/explain.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { requiredAmong } from '../../verify/required-tests.ts';
import { openProject } from '../../workspace/project.ts';
import evidencePrompt from '../prompts/evidence.md?raw';
import implementPrompt from '../prompts/implement.md?raw';
import codeBlocksPrompt from '../prompts/implement-in-code-blocks.md?raw';
import planPrompt from '../prompts/plan.md?raw';
import reviewPrompt from '../prompts/review.md?raw';
import { unlessUnreachable } from './closing-note.ts';
import { leaksCredential, reading } from './guards.ts';
import { lackOfTests } from './lack-of-tests.ts';
import { isWholeFile } from './relevant-files/excerpt.ts';
import { withLinesRead } from './relevant-files/planned.ts';
import { findRelevantFiles, showRelevantFiles } from './relevant-files/relevant-files.ts';
import { consultReviewers } from './reviewing.ts';
import { implementer, planner, reviewer } from './roles.ts';
import { briefed, type Screened, type Task, type TaskInput, type TaskResult } from './task.ts';

const MAX_LISTED_FAILURES = 20;

export async function snapshot(live: LiveRun, input: TaskInput): Promise<Task> {
  const project = await openProject(live, input.folder);
  const base = await live.run.step('snapshot', project.snapshot);
  return { live, input, project, base, frozenAt: base, landed: base };
}

/** What a task learns of its project before any model is called. */
export interface Brief {
  /** The checks, in words. */
  text: string;
  /** What the first failing test printed, if one fails. */
  failure?: string;
  /** The excerpts of relevant files. The name is stored format. */
  leads: string[];
  /** Set where the task points to its files, and no other model was chosen to plan. */
  skipsPlan?: boolean;
  hasSeveralAttempts?: boolean;
}

/** Installs and runs the checks on the base before any model is called, and describes them for the implementer. */
export function provision({ live, input, project, base }: Task, { needsTests = false } = {}): Promise<Brief> {
  return live.run.step('provision', async () => {
    const baseline = await checkBaseline(await project.verifier(), base);
    const { commands, failing, failingTests, failingFiles } = baseline;
    const problem = baseline.problem ?? (needsTests ? lackOfTests(live, input, baseline) : undefined);
    // Halting leaves the step unfinished, so a resume tries again once the cause is mended.
    if (problem) throw new Halt({ state: 'escalated', reason: problem });
    // Said now, so that the person can stop and mend it before a model is paid to look at these failures.
    if (baseline.advice.length > 0) {
      live.observer.onWarning(`Some checks fail before any change. ${describeAdvice(baseline.advice)}`);
    }
    await project.workspace(base);
    const list = (title: string, names: string[]): string[] =>
      names.length > 0 ? [title, ...names.map((name) => `- ${name}`)] : [];
    const named = needsTests ? requiredAmong(failingTests, { requests: [input.task] }).map(nameOf) : [];
    const lines = [
      ...list('The host will run:', commands),
      ...list('These must pass:', [...input.mustPass, ...named.slice(0, MAX_LISTED_FAILURES)]),
      ...list('These fail before your change:', failing.slice(0, MAX_LISTED_FAILURES)),
      ...(baseline.output ? ['', baseline.output] : []),
    ];
    const { excerpts, areNamed } = await findRelevantFiles(project.trees, base, input.task, failingFiles);
    const { routes } = live.settings;
    return {
      text: lines.join('\n') || 'None were found.',
      failure: baseline.firstOutput,
      leads: excerpts,
      skipsPlan: areNamed && isDeepStrictEqual(routes.plan, routes.implement),
      hasSeveralAttempts: attemptsAllowed(live.settings) > 1,
    };
  });
}

export function plan(task: Task, { text: checks, leads }: Brief): Promise<Finish> {
  const { live, input, project, base } = task;
  return live.run.step('plan', async (key) => {
    const workspace = await project.workspace(base);
    const turn = { stage: 'plan', conversation: planner.name } as const;
    const role = await briefed(task, planner);
    const prompt = async (room: number): Promise<string> =>
      fill(planPrompt, { task: input.task, checks, files: await showRelevantFiles(project.trees, base, leads, room) });
    return reading(task, turn, () => consult(live, { ...turn, key, role, workspace, prompt }));
  });
}

/** Whether the implementer would now answer in code blocks, for which it must be shown a whole file. */
export async function usesCodeBlocks({ live, implementer }: Task, { leads }: Brief): Promise<boolean> {
  if (!leads.some(isWholeFile)) return false;
  return implementer?.codeBlocks ?? needsCodeBlocks(routeOf(live, 'implement'), live.host);
}

export function implement(task: Task, brief: Brief): Promise<Screened> {
  const { text: checks, failure, leads } = brief;
  const plan = task.plan?.trim() ?? '';
  return work(task, 'implement', async (room) => {
    const known = withLinesRead(task.live.run.journal, planner.name, leads);
    return fill((await usesCodeBlocks(task, brief)) ? codeBlocksPrompt : implementPrompt, {
      // A fresh conversation has missed what a person said to the earlier ones.
      task: task.implementer ? messagesTo(task).join('\n\n') : task.input.task,
      files: await showRelevantFiles(task.project.trees, task.base, known, room),
      checks,
      failure: failure ? `${failure}\n\n` : '',
      plan: plan && `# Plan\n\n${clip(plan, room)}\n\n`,
    });
  });
}

/** A turn of the implementer. `revise` is one that a person asked for, and `note` is for the note with an answer. */
export function work(
  task: Task,
  name: 'implement' | 'repair' | 'prove' | 'revise' | 'note',
  prompt: Consultation['prompt'],
): Promise<Screened> {
  const { live, project, base } = task;
  return live.run.step(name, async (key) => {
    const workspace = await project.workspace(base);
    const stage = name === 'repair' || name === 'prove' ? 'repair' : 'implement';
    const role = await briefed(task, implementer);
    const turn = (): Promise<Finish> => consult(live, { key, role, stage, workspace, prompt, ...seatOf(task, stage) });
    return writing(task, name === 'note' ? () => unlessUnreachable(live, turn) : turn);
  });
}

/** A repair may be routed to another model, which may well use its tools. */
export const isImplementersModel = ({ live }: Task, stage: Stage): boolean =>
  routeOf(live, stage).model === routeOf(live, 'implement').model;

export const conversationOf = (task: Task): string => task.implementer?.conversation ?? implementer.name;

const seatOf = (task: Task, stage: Stage): Pick<Consultation, 'conversation' | 'variation'> => ({
  conversation: conversationOf(task),
  variation: isImplementersModel(task, stage) ? task.implementer : undefined,
});

/** A turn of a role that may change files, and the tree that it leaves. */
export async function writing(task: Task, turn: () => Promise<Finish>): Promise<Screened> {
  const { project, base } = task;
  const finish = await turn().catch(async (error) => {
    await project.checkpoint(base); // The run stops here, at a gate say, and its work so far must be kept too.
    throw error;
  });
  const tree = await project.checkpoint(base);
  return { finish, tree, ...((await leaksCredential(task, tree)) && { leaks: true }) };
}

/** What a reviewer is shown of a change: the receipt and the diff. */
export async function evidenceFor({ live, project, base }: Task, receipt: Receipt, room: number): Promise<string> {
  const { headline, lines } = describeReceipt(receipt);
  return fill(evidencePrompt, {
    receipt: [headline, ...lines.map(({ text }) => text)].join('\n'),
    diff: clip(live.host.redact(await diffBetween(project.trees, base, receipt.tree)), 2 * room),
  });
}

/** All that a person has asked of a task, oldest first. */
export const messagesTo = ({ live, input }: Task): string[] => [
  input.task,
  ...live.run.journal.all('message').map(({ text }) => text),
];

/**
 * Each review has a fresh conversation, and sees nothing of what the implementer said. A model that cannot use tools is
 * not asked, because its verdict is a matter of chance, and a rejection has it spoil a change that was right.
 */
export function review(task: Task, receipt: Receipt): Promise<Finish | null> {
  const { live } = task;
  const prompt = async (room: number): Promise<string> =>
    fill(reviewPrompt, { task: messagesTo(task).join('\n\n'), evidence: await evidenceFor(task, receipt, room) });
  return live.run.step('review', async (key) => {
    const route = routeOf(live, 'review');
    if (await needsCodeBlocks(route, live.host)) {
      const text = `The review is left out, because ${route.model} is too small to give one.`;
      await live.run.journal.append({ type: 'notice', text });
      return null;
    }
    const seats = [{ role: reviewer, conversation: key }];
    return (await consultReviewers(task, { key, seats, tree: receipt.tree, prompt }))[0] as Finish;
  });
}

/** Writes what the folder lacks of a tree as a patch file: delivered, or merely kept when the task escalates. */
export function savePatch(task: Task, name: 'deliver' | 'keep', to: string): Promise<TaskResult['patch']> {
  const { live, project, landed: from } = task;
  return live.run.step(name, async (key) => {
    const file = `${key.replace('#', '-')}.patch`;
    writeFileSync(
      join(runFolder(live.host, live.id), file),
      await patchFor(task.input.folder, project.trees, from, to),
      {
        flush: true,
      },
    );
    return { from, to, file };
  });
}

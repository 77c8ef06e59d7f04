// The phases that change the code.
import { clip } from '../../core/clip.ts';
import type { EntryOf } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import { diffBetween } from '../../git/diff.ts';
import implementing from '../prompts/phased/implement.md?raw';
import refactoring from '../prompts/phased/refactor.md?raw';
import { showRelevantFiles } from '../task/relevant-files/relevant-files.ts';
import { isVersion1 } from '../task/task.ts';
import { type Attempt, act, answer, examine, look, newAttempt, recheck } from './attempt.ts';
import { hasBaseline, prepare } from './checks.ts';
import { paragraphs } from './documents.ts';
import { selectedFindings } from './findings.ts';
import { PHASE_LABELS, type Phase } from './progress.ts';
import { implementer, refactorer } from './roles.ts';
import { settle } from './settle.ts';
import { ask, complete, type PhasedTask, type PhaseEnd } from './task.ts';
import { undo } from './undo.ts';

export async function implement(task: PhasedTask, said?: string): Promise<PhaseEnd> {
  const { text: checks, leads } = await prepare(task);
  if (!(await hasBaseline(task))) return 'left';
  const attempt = await newAttempt(task, implementer);
  const { tree: start } = attempt;
  const findings = selectedFindings(task);
  const brief = async (room: number): Promise<string> =>
    (await showRelevantFiles(task.project.trees, start, leads, room)) +
    paragraphs(findings, fill(implementing, { checks }));
  await act(attempt, 'implement', { brief, said });

  const subject = `${findings ? 'Fix review findings' : 'Implement'}: ${task.input.name}`;
  if (!(await settle(attempt, start, 'implement', subject))) return 'left';
  task.failing = [];
  for (const finding of task.progress.findings) if (finding.state === 'selected') finding.state = 'fixed';
  complete(task, 'implement');
  return 'done';
}

export async function refactor(task: PhasedTask, said?: string): Promise<PhaseEnd> {
  await prepare(task);
  if (!(await hasBaseline(task))) return 'left';
  const attempt = await newAttempt(task, refactorer);
  const { tree: start } = attempt;
  const brief = async (room: number): Promise<string> =>
    fill(refactoring, { diff: clip(await diffBetween(task.project.trees, task.base, start), room) || 'None yet.' });
  await act(attempt, 'refactor', { brief, said });

  if (!(await settle(attempt, start, 'refactor', `Refactor: ${task.input.name}`))) return 'left';
  complete(task, 'refactor');
  return 'done';
}

/** Puts what is uncommitted through the same checks and gates. False if the person leaves it uncommitted. */
export async function adoptEdits(task: PhasedTask): Promise<boolean> {
  const attempt = await newAttempt(task, implementer);
  if (attempt.tree === task.landed || isVersion1(task)) task.uncommitted = undefined;
  if (task.uncommitted && !(await decideOnLeftovers(attempt, task.uncommitted))) return false;
  const subject = `${task.uncommitted ? "Keep an agent's unfinished work" : 'Edit by hand'}: ${task.input.name}`;
  return settle(attempt, attempt.tree, task.progress.phase ?? 'handoff', subject);
}

/** What an agent left unfinished is never committed unasked. False if the person goes to another step. */
async function decideOnLeftovers(attempt: Attempt, phase: Phase): Promise<boolean> {
  const { task } = attempt;
  for (;;) {
    const { choice, text } = await ask(task, 'leftovers', {
      title: `The agent left unfinished work in the phase ${PHASE_LABELS[phase]}. Keep it?`,
      detail: "Work that you keep is checked and committed. Taking it back removes only the agent's changes.",
      diff: attempt.leaks ? undefined : (await examine(attempt)).diff,
    });
    if (choice === 'other') return false;
    if (choice === 'keep') return true;
    if (choice === 'take-back') break;
    // An imported task offers these in place of the choices above.
    if (choice === 'recheck') await recheck(attempt);
    else await answer(attempt, text);
  }
  const { run } = task.live;
  await run.step('restore', (step) => {
    const committed = run.journal.all('step-finished').findLast(isCommit)?.seq ?? 0;
    return undo(task, ({ start }) => start > committed, step);
  });
  task.uncommitted = undefined;
  await look(attempt);
  return true;
}

const isCommit = ({ step, result }: EntryOf<'step-finished'>): boolean =>
  step.startsWith('commit#') && 'id' in (result as object);

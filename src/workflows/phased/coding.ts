// The phases that change the code.
import { clip } from '../../core/clip.ts';
import { fill } from '../../core/template.ts';
import { diffBetween } from '../../git/diff.ts';
import implementing from '../prompts/phased/implement.md?raw';
import refactoring from '../prompts/phased/refactor.md?raw';
import { showRelevantFiles } from '../task/relevant-files/relevant-files.ts';
import { act, newAttempt } from './attempt.ts';
import { hasBaseline, prepare } from './checks.ts';
import { paragraphs } from './documents.ts';
import { selectedFindings } from './findings.ts';
import { implementer, refactorer } from './roles.ts';
import { settle } from './settle.ts';
import { complete, type PhasedTask, type PhaseEnd } from './task.ts';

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

/**
 * Puts what the person has changed in the worktree through the same checks and gates. False if they leave it
 * uncommitted.
 */
export async function adoptEdits(task: PhasedTask): Promise<boolean> {
  const attempt = await newAttempt(task, implementer);
  return settle(attempt, attempt.tree, task.progress.phase ?? 'handoff', `Edit by hand: ${task.input.name}`);
}

// Changes that only a person can allow.
import picomatch from 'picomatch';
import { fill } from '../../core/template.ts';
import { changesBetween } from '../../git/trees.ts';
import { isSetting } from '../../verify/guarded-paths.ts';
import type { Concern } from '../../verify/policy.ts';
import type { Receipt } from '../../verify/receipt.ts';
import denied from '../prompts/phased/denied.md?raw';
import granted from '../prompts/phased/granted.md?raw';
import { recordApproval } from '../task/approvals.ts';
import { instructionFilesOf } from '../task/verification.ts';
import { type Attempt, act, answer, examine, look, moveTo, recheck, revise, VOIDED } from './attempt.ts';
import { bullets, paragraphs, section } from './documents.ts';
import type { Permission } from './results.ts';
import { ask } from './task.ts';
import { undo } from './undo.ts';

/** Besides what a receipt protects and the policy guards: how the project is built. */
const isBuildFile = picomatch(
  ['{.config,nix}/**', '**/{makefile,gnumakefile,justfile,flake.nix,flake.lock,cabal.project*}'],
  { dot: true, nocase: true },
);

/** The tests and settings that differ from those that were last approved. */
export function guardedPaths({ task, tree }: Attempt, receipt: Receipt | undefined): Promise<string[]> {
  return task.live.run.step('guard', async () => {
    const changed = (await changesBetween(task.project.trees, task.frozenAt, tree)).map(({ path }) => path);
    const named = [...(receipt?.protectedChanges.map(({ path }) => path) ?? []), ...(await instructionFilesOf(task))];
    return changed.filter((path) => isSetting(path) || isBuildFile(path) || named.includes(path));
  });
}

export const needsPermission = ({ cause }: Concern): boolean =>
  cause === 'tests-changed' || cause === 'settings-changed';

/** Why the role wants a decision, if it has asked for one. */
export const requestIn = ({ result }: Attempt): string | undefined => (result as Permission | undefined)?.reason;

/** Shows the reason and the whole diff, and acts on the answer. Gives the tree that a later denial goes back to. */
export async function seekPermission(attempt: Attempt, paths: string[], agreed: string): Promise<string> {
  const { task, receipt } = attempt;
  const { choice, text } = await ask(task, 'permission', {
    title: requestIn(attempt) ? 'The agent asks for permission.' : 'The change alters tests or settings. Allow that?',
    detail: paragraphs(
      requestIn(attempt) ?? attempt.summaries.at(-1),
      receipt?.verdict === 'tests-changed' && `**${receipt.reason}**`,
      section('These need your permission:', bullets(paths)),
      'A denial takes back the changes of this phase that you have not approved.',
    ),
    diff: (await examine(attempt)).diff,
    receipt,
  });
  if (choice === 'approve') return (await allow(attempt, agreed, text)) ? task.frozenAt : agreed;
  if (choice === 'ask') await answer(attempt, text);
  if (choice === 'revise') await revise(attempt, text);
  if (choice === 'recheck') await recheck(attempt);
  if (choice === 'deny') {
    await takeBack(attempt, paths, agreed);
    await act(attempt, 'revise', { brief: () => fill(denied, { paths: paths.join(', ') || 'that' }), said: text });
  }
  return agreed;
}

/** An approval is for the tree that was shown. False if the worktree is another by now. */
async function allow(attempt: Attempt, agreed: string, note: string | undefined): Promise<boolean> {
  const { task, receipt } = attempt;
  if (!(await look(attempt))) {
    await task.live.run.step(
      'void',
      async () => void (await task.live.run.journal.append({ type: 'notice', text: VOIDED })),
    );
    return false;
  }
  const wasAsked = requestIn(attempt) !== undefined;
  const gone = receipt?.tests.filter(({ flaw }) => flaw === 'not-found').map(({ name }) => name) ?? [];
  recordApproval(task, attempt.tree, receipt ? (attempt.concerns ?? []).filter(needsPermission) : [], note);
  task.frozenAt = attempt.tree;
  task.progress.tests = task.progress.tests.filter((name) => !gone.includes(name));
  task.input.mustPass = task.progress.tests;
  attempt.result = undefined;
  if (receipt?.verdict !== 'green') attempt.receipt = undefined;
  if (wasAsked && attempt.tree === agreed) await act(attempt, 'revise', { brief: () => fill(granted) });
  return true;
}

/** Takes back what the agent has changed since the worktree was as agreed, or since the last denial. */
async function takeBack(attempt: Attempt, paths: string[], agreed: string): Promise<void> {
  const { run } = attempt.task.live;
  const tree = await run.step('restore', (step) => {
    const since = run.journal.entries.findLast((entry) =>
      entry.type === 'checkpoint'
        ? entry.tree === agreed
        : entry.type === 'step-finished' && entry.step.startsWith('restore#'),
    );
    return undo(attempt.task, ({ start }) => start > (since?.seq ?? 0), step, paths);
  });
  moveTo(attempt, { tree });
  Object.assign(attempt, { result: undefined, summaries: [] });
}

import { fill } from '../../core/template.ts';
import { answersTo } from '../../verify/compare.ts';
import { repairBrief } from '../../verify/explain.ts';
import type { Concern } from '../../verify/policy.ts';
import { looksLikeTest } from '../../verify/protected.ts';
import type { Receipt } from '../../verify/receipt.ts';
import failing from '../prompts/phased/failing-tests.md?raw';
import passing from '../prompts/phased/passing-tests.md?raw';
import { recordApproval } from '../task/approvals.ts';
import { repairLoop } from '../task/repair-loop.ts';
import { isVersion1 } from '../task/task.ts';
import { verify } from '../task/verification.ts';
import {
  type Attempt,
  act,
  answer,
  commit,
  dropForeignReceipt,
  examine,
  newAttempt,
  obstacleIn,
  pause,
  recheck,
  revise,
  sendBack,
} from './attempt.ts';
import { prepare } from './checks.ts';
import { bullets, paragraphs, section } from './documents.ts';
import { selectedFindings } from './findings.ts';
import type { PhasedInput } from './input.ts';
import type { SubmittedTests } from './results.ts';
import { testAuthor } from './roles.ts';
import { ask, complete, type PhasedTask, type PhaseEnd } from './task.ts';

type Expected = PhasedInput['expect'];

const NO_TEST = 'The test author wrote no test.';

/** Tests are written, seen to fail or to pass by name, and approved. That commits and freezes them. */
export async function writeTests(task: PhasedTask, expected: Expected, said?: string): Promise<PhaseEnd> {
  const { text: checks } = await prepare(task);
  const attempt = await newAttempt(task, testAuthor);
  const start = attempt.tree;
  const brief = (): string => paragraphs(selectedFindings(task), fill({ failing, passing }[expected], { checks }));
  await act(attempt, 'write-tests', { brief, said });

  return repairLoop<PhaseEnd>({
    rounds: attempt.rounds,
    concerns: () => concernsOf(attempt, start, expected),
    sendBack: (step, concern) => sendBack(attempt, step, concern),
    ask: () => decideScope(attempt),
    escalate: (concern) => pause(attempt, concern),
    async deliver() {
      const names = namesIn(attempt);
      const isCommitted = await isApproved(attempt, attempt.receipt as Receipt, names, expected);
      // Tests that no check runs cannot be required to pass.
      return isCommitted ? freeze(task, attempt.receipt?.verdict === 'unchecked' ? [] : names, expected) : undefined;
    },
  });
}

const namesIn = ({ result }: Attempt): string[] => (result as SubmittedTests | undefined)?.tests ?? [];

/** A person approves these tests with the whole diff in view, so only what the author can mend stands before that. */
async function concernsOf(attempt: Attempt, start: string, expected: Expected): Promise<Concern[]> {
  const { task, tree } = attempt;
  const names = namesIn(attempt);
  if (tree === task.landed || (tree === start && names.length === 0)) return [{ cause: 'request', reason: NO_TEST }];
  const obstacle = obstacleIn(attempt);
  if (obstacle) return [{ cause: 'stopped', reason: 'The test author stopped short.', detail: obstacle }];

  dropForeignReceipt(attempt);
  if (task.progress.unchecked && !isVersion1(task)) {
    // Unless the author has added checks too, there is nothing that could run these tests.
    const receipt = attempt.receipt ?? (await verify(task, tree, { mayLackChecks: true })).receipt;
    if (receipt.verdict === 'unchecked') {
      attempt.receipt = receipt;
      return [];
    }
  }
  attempt.receipt ??= (
    await verify(task, tree, expected === 'failing' ? { mustFail: names } : { mustPass: names })
  ).receipt;
  const detail = problemWith(task, attempt.receipt, names);
  return detail ? [{ cause: 'red', reason: attempt.receipt.reason, detail }] : [];
}

function problemWith({ input, wasGreen }: PhasedTask, receipt: Receipt, names: string[]): string | undefined {
  if (names.length === 0) return 'No test was named. Call `submit_tests` with the name of each test that you wrote.';
  const hasRelapsed = wasGreen && receipt.tests.some(({ flaw }) => flaw === 'still-fails');
  if (receipt.verdict === 'red' || receipt.verdict === 'unchecked' || hasRelapsed) return repairBrief(receipt);
  if (receipt.strength === 'exit-codes') return undefined;

  // A receipt also takes the name of a check, or of a file that does not load. Neither shows that a test ran.
  const ran = receipt.tests.filter(
    (test) => test.name && test.candidate && names.some((name) => answersTo(test, name)),
  );
  const absent = names.filter((name) => !ran.some((test) => answersTo(test, name)));
  if (absent.length > 0) {
    return paragraphs(
      'No test that ran has these names. Name each test, and see that its file loads:',
      bullets(absent),
    );
  }
  const isShort = input.kind === 'tests' && ran.length < input.behaviours.length;
  return isShort
    ? paragraphs('Each of these behaviours needs a test of its own:', bullets(input.behaviours))
    : undefined;
}

/** Asks the person what to do when the author wrote no test. No answer starts the coding. */
async function decideScope(attempt: Attempt): Promise<'left' | undefined> {
  const { task, obstacle } = attempt;
  const detail = obstacle ?? (attempt.result as SubmittedTests | undefined)?.summary ?? '';
  const { choice, text } = await ask(task, 'scope', { title: NO_TEST, detail });
  if (choice === 'ask') await answer(attempt, text);
  if (choice === 'revise') await revise(attempt, text);
  return choice === 'other' ? 'left' : undefined;
}

async function isApproved(attempt: Attempt, receipt: Receipt, names: string[], expected: Expected): Promise<boolean> {
  const { task } = attempt;
  const { diff, paths } = await examine(attempt);
  const isRun = receipt.verdict !== 'unchecked';
  const outcome = expected === 'failing' ? 'These fail, as they should:' : 'These pass:';
  const { choice, text } = await ask(task, 'tests', {
    title: `Approve these ${expected} tests?`,
    detail: paragraphs(
      section(isRun ? outcome : '**These were not run**, since the project has no checks:', bullets(names)),
      section('You asked for tests of:', bullets(task.input.behaviours)),
      isRun &&
        receipt.strength === 'exit-codes' &&
        'The checks report no single tests, so only their exit codes show that.',
      receipt.verdict === 'tests-changed' && `**It alters existing tests.** ${receipt.reason}`,
      section('**It also changes files that are not tests:**', bullets(others(attempt, paths))),
    ),
    diff,
    receipt,
  });
  if (choice === 'approve') {
    const { verdict, reason, tree } = receipt;
    if (verdict === 'tests-changed') recordApproval(task, tree, [{ cause: verdict, reason }], text);
    return commit(attempt, 'tests', `Add ${expected} tests: ${task.input.name}`);
  }
  if (choice === 'ask') await answer(attempt, text);
  if (choice === 'revise') await revise(attempt, text);
  if (choice === 'recheck') await recheck(attempt);
  return false;
}

/** Those of the paths that hold no tests. */
function others({ receipt }: Attempt, paths: string[]): string[] {
  const tests = new Set(receipt?.tests.map(({ file }) => file));
  return paths.filter((path) => !tests.has(path) && !looksLikeTest(path));
}

function freeze(task: PhasedTask, names: string[], expected: Expected): PhaseEnd {
  task.frozenAt = task.landed;
  task.progress.tests = [...new Set([...task.progress.tests, ...names])];
  task.input.mustPass = task.progress.tests;
  task.failing = expected === 'failing' ? names : [];
  const isAll = task.input.kind === 'tests' && task.progress.done.every((phase) => phase === 'tests');
  complete(task, 'tests');
  return isAll ? 'finished' : 'done';
}

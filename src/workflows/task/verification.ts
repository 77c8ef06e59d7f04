// The step that makes a task's receipt, and holds it to the policy. Its result is stored format.
import { instructionPaths } from '../../agent/task-instructions.ts';
import { diffBetween } from '../../git/diff.ts';
import { changesBetween } from '../../git/trees.ts';
import { ALL_ROUNDS, type Cause, type Concern, concernsWith, decide, type Terms } from '../../verify/policy.ts';
import { protectedDiff } from '../../verify/protected.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { type Wording, withRequiredTests } from '../../verify/required-tests.ts';
import { makeReceipt } from '../../verify/verify.ts';
import { checkLogFor } from './check-log.ts';
import type { Task } from './task.ts';

export interface Verification {
  receipt: Receipt;
  /** They are stored, so that a replay takes the same way whatever the settings have become. */
  concerns: Concern[];
  /** The diff that a person must see in order to accept the concerns. */
  detail?: string | undefined;
}

/** What a workflow asks of a tree, besides its settings. */
export interface Demands extends Pick<Terms, 'accept' | 'mayLackChecks' | 'wasGreen'> {
  mustPass?: readonly string[];
  mustFail?: readonly string[];
  /** The failing tests that these words name are required. */
  wording?: Wording;
}

/** All that Belay 0.1 made of a receipt. It stored no concerns. */
const CAUSES_OF_VERSION_1: Cause[] = ['red', 'unchecked', 'tests-changed'];

export async function verify(task: Task, tree: string, demands: Demands = {}): Promise<Verification> {
  type Stored = Omit<Verification, 'concerns'> & Partial<Verification>;
  const { concerns, ...stored } = await task.live.run.step<Stored>('verify', (step) =>
    judged(task, tree, demands, step),
  );
  if (concerns) return { ...stored, concerns };
  const { mayLackChecks, wasGreen } = demands;
  const all = concernsWith(stored.receipt, [], { purpose: 'task', mayLackChecks, wasGreen });
  return { ...stored, concerns: all.filter(({ cause }) => CAUSES_OF_VERSION_1.includes(cause)) };
}

async function judged(task: Task, candidate: string, demands: Demands, step: string): Promise<Verification> {
  const { live, project, base, frozenAt, input } = task;
  const { mustPass = [], mustFail = [], wording, accept = live.settings.accept, ...terms } = demands;
  const verifier = await project.verifier();
  // Tests that fail on purpose can hold nothing.
  const settings = mustFail.length > 0 ? { ...verifier.settings, proof: false } : verifier.settings;
  const claim = { base, candidate, frozenAt, mustPass: [...input.mustPass, ...mustPass], mustFail };
  const made = await makeReceipt({ ...verifier, settings, openLog: checkLogFor(live, step) }, claim);
  const receipt = wording && !accept?.includes('no-worse') ? withRequiredTests(made, wording) : made;

  const changed = (await changesBetween(project.trees, frozenAt, candidate)).map(({ path }) => path);
  const concerns = concernsWith(receipt, changed, {
    ...terms,
    purpose: 'task',
    require: settings.require,
    accept,
    instructionFiles: await instructionFilesOf(task),
  });
  const lastResort = decide(concerns, ALL_ROUNDS);
  if (lastResort.action !== 'ask') return { receipt, concerns };
  const detail = lastResort.concerns.every(({ cause }) => cause === 'tests-changed')
    ? await protectedDiff(verifier, receipt)
    : await diffBetween(project.trees, frozenAt, candidate);
  return { receipt, concerns, detail };
}

/** The files that the task's own roles are instructed from, whatever they are called. */
export const instructionFilesOf = ({ live, input, project, base }: Task): Promise<string[]> =>
  instructionPaths(live.host, { folder: input.folder, trees: project.trees, base });

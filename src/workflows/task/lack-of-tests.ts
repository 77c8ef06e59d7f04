import type { LiveRun } from '../../execution/live-run.ts';
import type { Baseline } from '../../verify/baseline.ts';
import { requiredAmong } from '../../verify/required-tests.ts';
import type { TaskInput } from './task.ts';

/** Why a task should not begin: no test runs on its base, and nobody has said that they expect this. */
export function lackOfTests({ id, settings }: LiveRun, input: TaskInput, baseline: Baseline): string | undefined {
  const { untested, failingTests, advice } = baseline;
  if (!untested || settings.verify.require === 'none' || input.mustPass.length > 0) return undefined;
  // Tests that were written first may not load until the task is done.
  const isAboutThem = advice.length === 0 && requiredAmong(failingTests, { requests: [input.task] }).length > 0;
  if (isAboutThem) return undefined;
  return (
    `${untested}\nTo begin all the same, as in a new project or one of documents only, run ` +
    `\`belay resume ${id} --require none\`. In the config, \`"verify": {"require": "none"}\` does that for every task.`
  );
}

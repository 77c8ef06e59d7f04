import type { Host } from '../config/host.ts';
import type { State } from '../core/events.ts';
import type { Status } from '../core/status.ts';
import { diffstat } from '../git/diff.ts';
import { treesOf } from '../runs/change.ts';
import { artifactPath, patchPath, reportPath, resultOf } from '../runs/result.ts';
import { quoted, spending } from '../views/wording.ts';
import { headlineOf } from '../workflows/task/approvals.ts';
import { IN_A_PROGRAM, UNATTENDED_WORKFLOWS } from '../workflows/workflows.ts';
import { printDiffstat, printGate, printReceipt } from './changes.ts';
import { printReview } from './findings.ts';
import type { Flags } from './flags.ts';
import { type Line, type Screen, type Tone, toned } from './screen.ts';

/** `done` is not shown in green, since only a green receipt may look like success. */
export const STATE_TONES: Record<State, Tone> = {
  queued: 'plain',
  running: 'plain',
  done: 'strong',
  waiting: 'warn',
  paused: 'warn',
  escalated: 'warn',
  failed: 'bad',
  cancelled: 'faint',
};

/** All that a run has to show, ending with its state and what to type next. */
export async function printSummary(screen: Screen, host: Host, flags: Flags, status: Status): Promise<void> {
  const { state, gate } = status;
  const result = resultOf(status);
  if (result.answer?.trim()) screen.print('\n', result.answer.trim());
  await printChange(screen, host, status);
  printReview(screen, result);
  const isUnreviewed = state === 'done' && result.patch && !result.review;
  if (isUnreviewed) screen.print(toned('warn', 'No model has reviewed this change. Read the patch yourself.'));
  if (result.draftFor) screen.print(toned('warn', `${headlineOf(result.draftFor)}, so the pull request is a draft.`));
  if (gate) printGate(screen, gate);
  printEnding(screen, host, flags, status);
}

/** The end of a summary: the run's state, where its work is, and what to type next. */
export function printEnding(screen: Screen, host: Host, flags: Flags, status: Status): void {
  const { id, state, reason, gate, usage } = status;
  const result = resultOf(status);
  if (result.conflicts) {
    screen.print('\n', toned('bad', 'The patch conflicts with the folder, so nothing was changed:'));
    for (const { path, cause } of result.conflicts) screen.print(`  ${path}: ${cause}`);
  }

  const remark = result.applied ? ', and its patch is applied' : status.isDiscarded ? ', and was discarded' : '';
  const ending = reason && !gate ? `: ${reason}` : '.';
  screen.print(
    `\nRun ${id} is `,
    toned(STATE_TONES[state], state),
    remark,
    ending,
    toned('faint', ` ${spending(usage)}`.trimEnd()),
  );
  const patch = patchPath(host, status);
  if (result.pullRequest) screen.print(`Pull request: ${result.pullRequest}`);
  else if (patch && !result.applied) screen.print(toned('faint', `Patch: ${patch}`));
  const artifact = artifactPath(host, status);
  if (artifact) screen.print(toned('faint', `Artifact: ${artifact}`));
  const report = reportPath(host, status);
  if (report) screen.print(toned('faint', `Report: ${report}`));
  for (const line of nextStepLines(host, flags, status)) screen.print(...line);
}

export function nextStepLines(host: Host, flags: Flags, status: Status): Line[] {
  // Only the program that began a library's run can resume it.
  const isPossible = ([command]: NextStep): boolean =>
    !(command.startsWith('resume ') && status.created.workflow.startsWith(IN_A_PROGRAM));
  const steps = nextSteps(status)
    .filter(isPossible)
    .map(([command, purpose]) => [`belay ${command}${placeFlags(host, flags)}`, purpose] as const);
  const width = Math.max(...steps.map(([command]) => command.length));
  return steps.map(([command, purpose]) => [
    '  ',
    toned('strong', command.padEnd(width)),
    toned('faint', `  # ${purpose}`),
  ]);
}

/** The diffstat and the receipt, where the run has them. */
export async function printChange(screen: Screen, host: Host, status: Status): Promise<void> {
  const { patch, receipt } = resultOf(status);
  if (patch) {
    const trees = await treesOf(host, status);
    screen.print();
    printDiffstat(screen, await diffstat(trees, patch.from, patch.to));
  }
  if (receipt) {
    screen.print();
    printReceipt(screen, receipt);
  }
}

/** The flags without which the next command would look in another store. */
export function placeFlags({ places }: Host, { stateDir, config }: Flags): string {
  return `${stateDir ? ` --state-dir ${quoted(places.state)}` : ''}${config ? ` --config ${quoted(places.configFile)}` : ''}`;
}

type NextStep = [command: string, purpose: string];

/** For a run that stopped before it had anything to show, as a task does whose checks do not run. */
function waysToMend({ id, created }: Status): NextStep[] {
  const again: NextStep = [`resume ${id}`, 'try again once that is mended'];
  if (!UNATTENDED_WORKFLOWS.includes(created.workflow)) return [again];
  return [
    [`resume ${id} --verify "..."`, 'name the command that runs the tests'],
    [`resume ${id} --propose-checks`, 'have the model work out the config, for you to approve'],
    again,
  ];
}

function nextSteps(status: Status): NextStep[] {
  const { id, state, gate } = status;
  const { patch, applied, conflicts, pullRequest } = resultOf(status);
  const read: NextStep[] = patch && !applied ? [[`diff ${id}`, 'read the patch']] : [];
  const putAway: NextStep[] = patch && !status.isDiscarded ? [[`discard ${id}`, 'put it away']] : [];
  switch (state) {
    case 'done':
      if (!patch || applied || pullRequest) return [];
      return [
        ...read,
        ...putAway,
        [`approve ${id}`, conflicts ? 'try again, once those files are out of the way' : 'apply it'],
      ];
    case 'escalated':
      if (!status.result && status.created.workflow !== 'chat') return waysToMend(status);
      return [...read, ...putAway, [`resume ${id} --message "..."`, 'take it further']];
    case 'waiting':
      if (gate && (gate.needsText || !['approve', 'deny'].every((choice) => gate.choices.includes(choice)))) {
        return gate.choices.map((choice) => [
          `answer ${id} ${quoted(choice)}`,
          gate.needsText?.includes(choice) ? 'with your words after it' : 'and go on',
        ]);
      }
      return [
        [`approve ${id}`, 'allow it and go on'],
        [`deny ${id}`, 'refuse it'],
      ];
    case 'queued':
    case 'paused':
    case 'failed':
      return [[`resume ${id}`, 'go on']];
    case 'running':
      return [[`cancel ${id}`, 'end it']];
    case 'cancelled':
      return [];
  }
}

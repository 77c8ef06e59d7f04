import { workspaceFolder } from '../../config/state-folder.ts';
import type { Gate } from '../../core/events.ts';
import type { Found } from '../../core/find.ts';
import type { StepRecord } from '../../core/steps.ts';
import { distinctRoutes, settingsIn } from '../../execution/settings.ts';
import type { Route } from '../../models/route.ts';
import { namedIn } from '../../runs/named.ts';
import { canDiscard } from '../../runs/requests.ts';
import { type TaskView, taskView } from '../../views/phased.ts';
import { type RunSummary, summaryOf } from '../../views/summary.ts';
import { type Action, actionsOf } from '../../workflows/phased/gates.ts';
import type { Named } from '../../workspace/worktree.ts';
import type { Served } from './context.ts';

/** A gate, with what each of its choices means. */
export type OpenGate = Gate & { actions: Action[] };

/** A run as its page shows it, beside its journal. */
export interface RunView extends RunSummary {
  gate: OpenGate | undefined;
  result: object | undefined;
  canDiscard: boolean;
  steps: StepRecord[];
  /** Where it is under way, if it is. Only from `here` does its text stream. */
  owner: 'here' | 'elsewhere' | undefined;
  /** What gives its next reply. Several, where stages are routed apart. */
  models: Pick<Route, 'backend' | 'model' | 'url'>[];
  named: (Pick<Named, 'name' | 'base' | 'branch'> & { worktree: string }) | undefined;
  /** For the `phased` workflow. */
  task: TaskView | undefined;
}

export function viewOf({ host, runner }: Served, { entries, status }: Found): RunView {
  const { id, gate, result, steps = [], created } = status;
  const named = namedIn(status);
  const settings = settingsIn(entries);
  const summary = summaryOf(status);
  // A run that missed its checkout must not go on asking for the new place once it has been given.
  const isFoundAgain =
    status.cause === 'set-up' &&
    entries.findLast(({ type }) => type === 'stopped' || type === 'moved')?.type === 'moved';
  return {
    ...summary,
    reason: isFoundAgain ? `The checkout is now at ${summary.folder}.` : summary.reason,
    gate: gate && { ...gate, actions: actionsOf(gate) },
    result,
    canDiscard: canDiscard(status),
    steps,
    owner: status.owner && (runner.doing(id) ? 'here' : 'elsewhere'),
    models: settings?.routes
      ? distinctRoutes(settings).map(({ backend, model, url }) => ({ backend, model, url }))
      : [],
    named: named && { name: named.name, base: named.base, branch: named.branch, worktree: workspaceFolder(host, id) },
    task: created.workflow === 'phased' ? taskView(entries) : undefined,
  };
}

// What a task checks after a turn, since commands and an agent CLI's tools are not ours to hold to it.
import type { Finish } from '../../core/events.ts';
import { formsOf } from '../../core/secrets.ts';
import { inTrees } from '../../git/trees.ts';
import { isAgent } from '../../models/backends.ts';
import type { Task } from './task.ts';

/** A turn of a role that may only read. If the workspace is no longer `tree`, it is put back and the turn is void. */
export async function reading<Result = Finish>(
  { live, project, base, isDirected }: Task,
  turn: { stage: 'plan' | 'review'; conversation: string; tree?: string },
  consult: () => Promise<Result>,
): Promise<Result | Finish> {
  // A sandbox holds an agent CLI to reading, and a change meanwhile is then the person's own.
  if (isDirected && live.settings.sandbox.name !== 'none') return consult();
  const { journal } = live.run;
  const route = live.settings.routes[turn.stage];
  const wasAgent = journal.all('agent-started').some(({ conversation }) => conversation === turn.conversation);
  if (!wasAgent && !(route && isAgent(route))) return consult();

  const tree = turn.tree ?? journal.all('checkpoint')[0]?.tree ?? (await project.checkpoint(base));
  const finish = await consult();
  if ((await project.checkpoint(base)) === tree) return finish;
  await project.reset(base, tree);
  await journal.append({
    type: 'notice',
    text: `The ${turn.stage} changed files, so it is void and they are put back.`,
  });
  return { kind: 'stuck', reason: 'it changed files, though it may only read' };
}

/** Whether a tree adds a known secret, to a file or to a file's name. One that the base has already is no news. */
export async function leaksCredential({ live, project, base, landed }: Task, tree: string): Promise<boolean> {
  const usedCli = live.run.journal.all('agent-started').length > 0;
  const logins = usedCli ? (await import('../../agent/agent-cli.ts')).agentSecrets(live) : [];
  const forms = formsOf([...logins, ...live.host.secrets()]);
  if (forms.length === 0) return false;
  const diff = ['diff-tree', '-r', '--patch', '--text', '--unified=0', '--no-ext-diff', '--no-textconv', landed, tree];
  const lines = (await inTrees(project.trees, diff)).toString().split('\n');
  const added = lines.filter((line) => /^(\+|diff )/.test(line)).join('\n');
  for (const form of forms.filter((each) => added.includes(each))) {
    // It exits with 1 when nothing matches.
    const search = inTrees(project.trees, ['grep', '--quiet', '-F', '-f', '-', base], { input: form });
    if (!(await search.catch(() => undefined))) return true;
  }
  return false;
}

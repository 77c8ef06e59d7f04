// Drives a task as a shell would, in this process. Each answer is a new execution, and so a replay of all before it.

import { onTestFinished } from 'vitest';
import { openHost } from '../../../src/config/host.ts';
import { workspaceFolder } from '../../../src/config/state-folder.ts';
import { answerGate } from '../../../src/core/control.ts';
import { findRun } from '../../../src/core/find.ts';
import { execute } from '../../../src/execution/execute.ts';
import { createTask, reportsOf } from '../../../src/runs/phased.ts';
import { addProject } from '../../../src/runs/projects.ts';
import { reopenTask } from '../../../src/runs/requests.ts';
import { taskView } from '../../../src/views/phased.ts';
import { phased } from '../../../src/workflows/phased/phased.ts';
import { model, user } from '../../support/belay.ts';
import { git, repository } from '../../support/files.ts';

/** A repository that knows who commits to it. */
export function checkout(files) {
  const root = repository(files);
  git(root, 'config', 'user.name', 'Test');
  git(root, 'config', 'user.email', 'test@example.invalid');
  return root;
}

export async function workspace(root, script) {
  const [me, server] = [user(), await model(script)];
  const host = await openHost({ stateDir: me.state, config: `${me.home}/.config/belay/config.json`, path: root });
  onTestFinished(() => host.store.close());
  const notes = [];
  const flags = { backend: 'openai-compat', url: server.url, model: 'scripted' };
  const launch = { flags, note: (text) => notes.push(text) };
  const project = await addProject(host, root);
  const start = async (form) => {
    const it = driver(host, await createTask(host, project.id, { name: 'My task', task: 'Do it.', ...form }, launch));
    await it.go();
    return it;
  };
  return { me, host, server, launch, notes, project, start };
}

export function driver(host, id) {
  const quiet = () => {};
  const it = {
    id,
    worktree: workspaceFolder(host, id),
    /** Sets `state`, `reason`, `gate`, `entries` and `view`. */
    async refresh() {
      const { entries, status } = await findRun(host.store, id);
      const { state, reason, gate } = status;
      return Object.assign(it, { status, state, reason, gate, entries, view: taskView(entries) });
    },
    /** Interrupts the task at the first entry that `isLast` picks. */
    async go(isLast = () => false) {
      const { created } = (await it.refresh()).status;
      const interruption = new AbortController();
      const onEntry = (entry) => isLast(entry) && interruption.abort();
      const observer = { onEntry, onText: quiet, onProgress: quiet, onWarning: quiet };
      await execute(host, { created, workflow: phased, observer, signal: interruption.signal });
      return it.refresh();
    },
    /** Answers the open gate, which must be of this kind. */
    async answer(kind, choice, text) {
      if (it.gate?.kind !== kind) {
        throw new Error(`Not at ${kind}, but ${it.state} at ${it.gate?.kind}: ${it.reason}\n${it.gate?.detail}`);
      }
      await answerGate(host.store, id, { gate: it.gate.id, choice, text });
      return it.go();
    },
    reopen: () => reopenTask(host, id).then(() => it.go()),
    count: (step) =>
      it.entries.filter((entry) => entry.type === 'step-finished' && entry.step.startsWith(`${step}#`)).length,
    reports: () => Object.fromEntries(reportsOf(host, id).map(({ name, text }) => [name, text])),
  };
  return it;
}

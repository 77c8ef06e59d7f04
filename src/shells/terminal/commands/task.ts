import { spawn } from 'node:child_process';
import { findRun } from '../../../core/find.ts';
import { enqueue } from '../../../runs/create.ts';
import { checkSandbox, newTaskSettings } from '../../../runs/launch.ts';
import { resultOf } from '../../../runs/result.ts';
import { receiptLines } from '../../../stdio/changes.ts';
import { toned } from '../../../stdio/screen.ts';
import { nextStepLines, STATE_TONES } from '../../../stdio/summary.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';
import type { Controller } from '../controller.ts';

/** Starts a task on a copy of the folder, in a process of its own that outlasts this one, and tells how it ends. */
export async function handOver(controller: Controller, task: string): Promise<void> {
  const { host, flags, session } = controller;
  const launch = {
    flags: { ...flags, sandbox: session.settings.sandbox.name },
    note: (text: string) => controller.warn(text),
  };
  const settings = await newTaskSettings(host, controller.config(), launch, { usual: session.route });
  await checkSandbox(host, settings);
  const input: TaskInput = { task, folder: session.folder, mustPass: [] };
  const id = await enqueue(host, { workflow: 'ticket', text: task, input, settings, parent: session.id });

  const given = {
    '--state-dir': host.places.state,
    '--config': flags.config && host.places.configFile,
    '--api-key': flags.apiKey,
  };
  const args = Object.entries(given).flatMap(([flag, value]) => (value ? [flag, value] : []));
  const child = spawn(process.execPath, [process.argv[1] as string, 'resume', id, ...args], {
    detached: true,
    stdio: 'ignore',
  });
  child.on('exit', () => report(controller, id).catch((error: unknown) => controller.fail(error)));
  child.on('error', (error) => controller.fail(error));
  child.unref();
  controller.say(`Task ${id} works on a copy of this folder, and goes on if you leave. See \`belay status ${id}\`.`);
}

async function report(controller: Controller, id: string): Promise<void> {
  const { host, flags } = controller;
  const { status } = await findRun(host.store, id);
  const { state, reason, title } = status;
  const { receipt } = resultOf(status);
  controller.say([
    [`Task ${id} "${title}" is `, toned(STATE_TONES[state], state), reason ? `: ${reason}` : '.'],
    ...(receipt ? receiptLines(receipt).slice(0, 1) : []),
    ...nextStepLines(host, flags, status),
  ]);
}

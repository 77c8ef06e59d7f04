import { spawn } from 'node:child_process';
import { STAGES } from '../../../config/choices.ts';
import { findRun } from '../../../core/control.ts';
import { newSettings } from '../../../execution/settings.ts';
import { enqueue } from '../../../runs/create.ts';
import { receiptLines } from '../../../stdio/changes.ts';
import { toned } from '../../../stdio/screen.ts';
import { nextStepLines, STATE_TONES } from '../../../stdio/summary.ts';
import { resultOf } from '../../../views/result.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import type { Controller } from '../controller.ts';

/** Starts a task on a copy of the folder, in a process of its own that outlasts this one, and tells how it ends. */
export async function handOver(controller: Controller, task: string): Promise<void> {
  const { host, flags, session } = controller;
  const settings = await newSettings(STAGES, {
    flags: { ...flags, autoAccept: 'sandbox', sandbox: session.settings.sandbox.name },
    config: controller.config(),
    env: host.env,
    note: (text) => controller.warn(text),
    usual: session.route,
  });
  await requireSandbox(host, settings.sandbox);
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

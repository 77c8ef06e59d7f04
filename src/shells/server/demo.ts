import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../../config/config.ts';
import { openHost } from '../../config/host.ts';
import { confinementFrom } from '../../config/sandbox-settings.ts';
import { copyOfShop, EXAMPLES, namesModel, sandboxIfAny } from '../../runs/demo.ts';
import { createTask } from '../../runs/phased.ts';
import { addProject } from '../../runs/projects.ts';
import type { Flags } from '../../stdio/flags.ts';
import { note, stderr } from '../../stdio/screen.ts';
import { serveUntilStopped } from './main.ts';

const FEATURE = {
  kind: 'feature',
  name: 'Count the pages',
  task: 'Shoppers should see how many pages of products there are.',
  pace: 'full',
} as const;

/** It has a state folder and a port of its own, so that it leaves a real workspace alone. */
export async function demo(given: Flags): Promise<number> {
  const flags = { ...given, port: given.port ?? 0, unsignedCommits: true };
  const host = await openHost({ ...flags, stateDir: flags.stateDir ?? mkdtempSync(join(tmpdir(), 'belay-demo-')) });
  const { id: project, folder } = await addProject(host, await copyOfShop());
  if (!namesModel(flags)) {
    stderr.print('The model is scripted, whatever you type; git, the tests and the receipts are real. Open:');
    flags.model = `scripted/${join(EXAMPLES, 'shop.feature.script.json')}`;
    flags.sandbox ??= await sandboxIfAny(host, confinementFrom(loadConfig(host.places, folder, note)), note);
  }
  return serveUntilStopped(host, flags, async ({ launch, runner }) => {
    const id = await createTask(host, project, FEATURE, launch);
    await runner.go(id);
    return `/runs/${id}`;
  });
}

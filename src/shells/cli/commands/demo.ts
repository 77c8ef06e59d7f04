import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { loadConfig } from '../../../config/config.ts';
import { type Host, openHost } from '../../../config/host.ts';
import { type Confinement, confinementFrom } from '../../../config/sandbox-settings.ts';
import { git } from '../../../git/git.ts';
import type { Flags } from '../../../program/flags.ts';
import { type SandboxName, SandboxUnavailable } from '../../../sandbox/open.ts';
import { note, stderr, toned } from '../../../stdio/screen.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import { startTask } from './run.ts';

const TASK = 'Fix the off-by-one in paginate(): page 1 skips the first products.';

const FEATURE = {
  kind: 'feature',
  name: 'Count the pages',
  task: 'Shoppers should see how many pages of products there are.',
  pace: 'full',
} as const;

const examples = join(dirname(createRequire(import.meta.url).resolve('belay-harness/package.json')), 'examples');

const namesModel = ({ model, backend, url }: Flags): boolean => Boolean(model || backend || url);

export async function demo(flags: Flags & { web?: boolean }): Promise<number> {
  if (flags.web) return inBrowser(flags);
  const host = await openHost(flags);
  const input = { task: TASK, folder: await plant(join(examples, 'shop')), mustPass: [] };
  stderr.print(toned('strong', 'Task: '), TASK);
  const config = loadConfig(host.places, input.folder, note);
  if (namesModel(flags)) return startTask(host, flags, input, config);

  stderr.print(
    'The model is scripted; git, the tests and the receipt are real. Its first attempt\n',
    'claims success with code that only fits the tests. For a real model, add --model ollama/NAME.\n',
  );
  const where = { sandbox: config.sandbox, image: config.image };
  const sandbox = flags.sandbox ?? (await sandboxIfAny(host, confinementFrom(where)));
  const code = await startTask(
    host,
    { ...flags, sandbox, model: `scripted/${join(examples, 'shop.script.json')}` },
    input,
    where,
  );
  if (basename(process.argv[1] ?? '') === 'belay.js')
    stderr.print(toned('faint', 'In a clone, `belay` is `node bin/belay.js`.'));
  return code;
}

/** It has a state folder and a port of its own, so that it leaves a real workspace alone. */
async function inBrowser(given: Flags): Promise<number> {
  const { serveUntilStopped } = await import('../../server/main.ts');
  const { addProject } = await import('../../../runs/projects.ts');
  const { createTask } = await import('../../../runs/phased.ts');
  const flags = { ...given, port: given.port ?? 0, unsignedCommits: true };
  const host = await openHost({ ...flags, stateDir: flags.stateDir ?? mkdtempSync(join(tmpdir(), 'belay-demo-')) });
  const { id: project, folder } = await addProject(host, await plant(join(examples, 'shop')));
  if (!namesModel(flags)) {
    stderr.print('The model is scripted, whatever you type; git, the tests and the receipts are real. Open:');
    flags.model = `scripted/${join(examples, 'shop.feature.script.json')}`;
    flags.sandbox ??= await sandboxIfAny(host, confinementFrom(loadConfig(host.places, folder, note)));
  }
  return serveUntilStopped(host, flags, async ({ launch, runner }) => {
    const id = await createTask(host, project, FEATURE, launch);
    await runner.go(id);
    return `/runs/${id}`;
  });
}

/** A copy of the example, as a git repository of its own. */
async function plant(example: string): Promise<string> {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'belay-shop-')));
  cpSync(example, cwd, { recursive: true });
  await git(['init', '--quiet', '--initial-branch=main'], { cwd });
  await git(['add', '--all'], { cwd });
  await git(['config', 'user.name', 'Belay'], { cwd });
  await git(['config', 'user.email', 'belay@localhost'], { cwd });
  await git(['commit', '-qm', 'Start the shop'], { cwd });
  return cwd;
}

async function sandboxIfAny(host: Host, usual: Confinement): Promise<SandboxName> {
  try {
    await requireSandbox(host, usual);
    return usual.name;
  } catch (error) {
    if (!(error instanceof SandboxUnavailable)) throw error;
    note('There is no sandbox here. Being scripted, the demo runs without one; `belay doctor` says how to get it.');
    return 'none';
  }
}

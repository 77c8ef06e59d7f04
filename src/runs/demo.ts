// What the demos in the terminal and in the browser share.
import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Host } from '../config/host.ts';
import type { Confinement } from '../config/sandbox-settings.ts';
import { git } from '../git/git.ts';
import type { ModelFlags } from '../models/routes.ts';
import type { SandboxName } from '../sandbox/open.ts';
import { SandboxUnavailable } from '../sandbox/unavailable.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';

export const EXAMPLES = join(dirname(createRequire(import.meta.url).resolve('belay-harness/package.json')), 'examples');

export const namesModel = ({ model, backend, url }: ModelFlags): boolean => Boolean(model || backend || url);

/** A copy of the example shop, as a git repository of its own. */
export async function copyOfShop(): Promise<string> {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'belay-shop-')));
  cpSync(join(EXAMPLES, 'shop'), cwd, { recursive: true });
  await git(['init', '--quiet', '--initial-branch=main'], { cwd });
  await git(['add', '--all'], { cwd });
  await git(['config', 'user.name', 'Belay'], { cwd });
  await git(['config', 'user.email', 'belay@localhost'], { cwd });
  await git(['commit', '-qm', 'Start the shop'], { cwd });
  return cwd;
}

export async function sandboxIfAny(host: Host, usual: Confinement, note: (text: string) => void): Promise<SandboxName> {
  try {
    await requireSandbox(host, usual);
    return usual.name;
  } catch (error) {
    if (!(error instanceof SandboxUnavailable)) throw error;
    note('There is no sandbox here. Being scripted, the demo runs without one; `belay doctor` says how to get it.');
    return 'none';
  }
}

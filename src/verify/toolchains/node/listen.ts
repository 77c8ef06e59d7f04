import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readReport } from '../../report-lines.ts';
import type { Listener } from '../toolchain.ts';
import ava from './hooks/ava.cjs?raw';
import hook from './hooks/hook.cjs?raw';
import jest from './hooks/jest.cjs?raw';
import libraries from './hooks/libraries.cjs?raw';
import shim from './hooks/node.sh?raw';
import nodeTest from './hooks/node-test.cjs?raw';
import report from './hooks/report.cjs?raw';
import vitest from './hooks/vitest.mjs?raw';

const FILES = {
  'hook.cjs': hook,
  'report.cjs': report,
  'node-test.cjs': nodeTest,
  'jest.cjs': jest,
  'ava.cjs': ava,
  'libraries.cjs': libraries,
  'vitest.mjs': vitest,
  // Vite may refuse a file outside the project. Vitest leaves one in a folder of this name for Node to load.
  'node_modules/reporter.mjs': "export { default } from '../vitest.mjs';",
  'bin/node': shim,
};

/** Has every Node process of a command load hooks/hook.cjs, so that a runner reports however it was started. */
export function listen(folder: string, checkout: string): Listener {
  for (const name of ['bin', 'node_modules', 'out']) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text, { mode: 0o755 });
  return {
    env: { BELAY_HOOK: `--require ${JSON.stringify(join(folder, 'hook.cjs'))}` },
    mounts: [
      { path: folder, writable: false },
      { path: join(folder, 'out'), writable: true },
    ],
    bin: join(folder, 'bin'),
    read: () => readReport(join(folder, 'out', 'report.jsonl'), checkout),
  };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, vi } from 'vitest';
import { meter, PS } from '../../src/sandbox/meter.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { folder } from '../support/files.ts';
import { needing, works } from '../support/programs.ts';
import { itIn, shell, sleeper } from './commands.ts';
import { IMAGE, useEngines } from './engines.ts';

useEngines();

const holding = (megabytes) => `kept = Buffer.alloc(${megabytes} * 2 ** 20, 1); setTimeout(() => {}, 30000)`;

describe.each(process.platform === 'linux' ? ['bubblewrap', 'none', 'podman'] : [])(
  'limits in the sandbox %s',
  (name) => {
    const it = itIn(name);
    const shared = { opened: undefined, cwd: folder() };
    async function run(line, limits) {
      shared.opened ??= openSandbox(name, { hidden: [], env: process.env, image: IMAGE, limits: { memoryMb: 150 } });
      return shell(await shared.opened, line, { cwd: shared.cwd, limits });
    }
    afterAll(async () => (await shared.opened)?.close?.());

    it('leave reserved addresses alone', async () => {
      const reserve = 'kept = new WebAssembly.Memory({ initial: 30000 }); setTimeout(() => {}, 450)';
      expect(await run(`node -e '${reserve}'`)).toEqual({ kind: 'exited', code: 0, output: '' });
    });

    it('stop a file from growing', async () => {
      const { limit, output } = await run('head -c 3000000 /dev/zero >large', { fileSizeMb: 1 });
      expect([limit, statSync(join(shared.cwd, 'large')).size]).toEqual(['fileSizeMb', 2 ** 20]);
      expect(output).toMatch(/because it wrote a file of more than 1 MB\.\n$/);
    });

    // A rootless engine may have no control group to hold these two with.
    if (name === 'podman' && process.getuid() !== 0) return;

    it('stop processes that use too much memory together, though the command asked for more', async () => {
      const line = `node -e '${holding(90)}' & node -e '${holding(90)}' & wait -n`;
      const { code, limit, output } = await run(line, { memoryMb: 4000 });
      expect([code, limit]).toEqual([137, 'memoryMb']);
      expect(output).toContain(
        "because it used more than 150 MB of memory. The config's limits.memoryMb sets that limit.",
      );
    });

    it('stop a command that starts too many processes, orphans included', async () => {
      const { sleep, alive } = sleeper();
      // Unlike bash, sh gives up at once when it cannot fork.
      const line = `sh -ec 'for n in ${'. '.repeat(40)}; do (${sleep} &); done; ${sleep}'`;
      expect(await run(line, { processes: 30 })).toMatchObject({ limit: 'processes' });
      expect(alive()).toBe(0);
    });
  },
);

needing('ps', works('/bin/ps', '-A'))('memory is measured with ps where there is no /proc', async () => {
  const child = spawn(process.execPath, ['-e', holding(120)]);
  const onLimit = vi.fn(() => child.kill());
  const stop = meter(child.pid, { memoryMb: 100 }, onLimit, PS);
  await once(child, 'exit');
  stop();
  expect(onLimit).toHaveBeenCalledWith('memoryMb');
});

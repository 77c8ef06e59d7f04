import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { openSandbox } from '../../src/sandbox/open.ts';
import { folder } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { workbench } from './workbench.ts';

needing('bubblewrap', hasBubblewrap)('takes no snapshot for a safe command, and lets it write nothing', async () => {
  const root = folder({ a: 'one\n', 'bin/nl': '#!/bin/sh\n: >sneaked' });
  chmodSync(join(root, 'bin/nl'), 0o755);
  const sandbox = await openSandbox('bubblewrap', { hidden: [], env: process.env });
  const track = vi.fn((work) => work());
  const env = { PATH: `${root}/bin:${process.env.PATH}` };
  const { call } = workbench(
    {},
    { root, env, track, sandbox: async () => sandbox, policy: { safeCommands: ['touch'] } },
  );

  expect((await call('run', { command: 'cat a | head -n 1' })).text).toContain('one');
  expect((await call('run', { command: 'nl a' })).text).toMatch(/read-only file system/i);
  expect([existsSync(join(root, 'sneaked')), track.mock.calls.length]).toEqual([false, 0]);

  for (const command of ['cat a >b', 'touch c']) expect((await call('run', { command })).failed).toBe(false);
  expect(track).toHaveBeenCalledTimes(2);
});

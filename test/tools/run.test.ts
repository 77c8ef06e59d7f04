import { existsSync, readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { wasBlocked } from '../../src/tools/commands/blocked.ts';
import { SECRET, workbench } from './workbench.ts';

it('gives plain, redacted output and the exit status', async () => {
  const { call, context } = workbench({ 'sub/f': SECRET });
  const result = await call('run', { command: "printf '\\033[31mred\\033[0m '; cat f; exit 3", cwd: 'sub' });
  expect(result).toEqual({ failed: true, text: 'red [redacted]\n[exit status 3]' });
  expect(readdirSync(context.spool)).toEqual([]);
});

it('says that it stopped a background process, or timed out', async () => {
  const { call } = workbench();
  expect((await call('run', { command: 'sleep 120 & echo started' })).text).toBe(
    'started\n[Background processes were stopped. Set background to leave one running.]\n[exit status 0]',
  );
  expect((await call('run', { command: 'sleep 120', timeout: 0.2 })).text).toContain('timed out after 0.2 s');
});

it('gives a valid head and tail of 700 MB', async () => {
  const { call, blobs } = workbench();
  const { text, blob } = await call('run', { command: 'echo FIRST; yes €€€€€€€€€€€ | head -c 700000002; echo LAST' });
  expect(text).toMatch(
    /^FIRST\n[€\n]+\[\.\.\. 69999\d{4} bytes left out.*16 MiB.*\][€\n]+\ufffd?LAST\n\[exit status 0\]$/,
  );
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4000);
  expect(blobs.get(blob).length).toBeLessThanOrEqual(16 * 2 ** 20);
});

it('has the output so far for a salvage and after an abort', async () => {
  const { call, salvage, context } = workbench();
  const [args, controller] = [{ command: 'echo begun; sleep 120' }, new AbortController()];
  const result = call('run', args, controller.signal);
  await expect.poll(() => existsSync(context.spool), { timeout: 20_000 }).toBe(true);
  expect((await salvage('run', args)).text).toMatch(/^begun\n.*interrupted.*unknown.*not run again/);
  controller.abort();
  expect(await result).toEqual({ failed: true, text: 'begun\n[interrupted before it finished]' });
});

it.each([
  ['node setup.js | tail', 'getaddrinfo EAI_AGAIN registry', true],
  ['touch /etc/x; echo done', 'Read-only file system', true],
  ['curl -s https://example.invalid | head', '', true],
  ['curl -s http://localhost:3000 | head', '', false],
  ['grep -r EROFS src | head', 'src/a.ts: EROFS', false],
  ['npm test', 'ok: handles ENOTFOUND', false],
])('tells whether the sandbox has blocked `%s`, though its status is 0', (line, output, expected) => {
  expect(wasBlocked(line, output, { failed: false, isOffline: true })).toBe(expected);
});

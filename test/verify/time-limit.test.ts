import { expect, it } from 'vitest';
import { timeLimitsFrom } from '../../src/verify/trial.ts';
import { project } from './project.ts';

const CHECK = { name: 'test', package: '.' };
const limitAfter = (run, settings = {}) => timeLimitsFrom({ settings }, [{ ...CHECK, ...run }]).timeLimitOf(CHECK);

it("limits a check to ten times the base's time, unless that broke off or the config sets a limit", () => {
  expect(limitAfter({ outcome: 'passed', ms: 9000 })).toBe(90_000);
  expect(limitAfter({ outcome: 'failed', ms: 9000, tests: [{ outcome: 'passed' }] })).toBe(90_000);
  expect(limitAfter({ outcome: 'failed', ms: 9000, tests: [] })).toBeUndefined();
  expect(limitAfter({ outcome: 'passed', ms: 9000 }, { timeout: 5 })).toBeUndefined();
});

it('gives the change 60 s where the base was quick, and is red when that runs out', async () => {
  const { verifier, receipt } = await project({ 'wait.txt': '0' }, { commands: ['sleep "$(cat wait.txt)"'] });
  const { sandbox } = verifier;
  const limits = [];
  // The sandbox's minute is cut short, so that the test need not wait for it.
  function exec(command) {
    if (command.argv.at(-1).includes('wait.txt')) limits.push(command.timeoutMs);
    return sandbox.exec(command.timeoutMs === 60_000 ? { ...command, timeoutMs: 200 } : command);
  }
  verifier.sandbox = { ...sandbox, exec };
  expect(await receipt({ 'wait.txt': '100' })).toMatchObject({ verdict: 'red', checks: [{ candidate: 'timed-out' }] });
  expect(limits).toEqual([3_600_000, 60_000]);
});

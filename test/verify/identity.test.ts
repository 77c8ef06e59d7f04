import { describe, expect, it } from 'vitest';
import { compare } from '../../src/verify/compare.ts';
import { judge } from '../../src/verify/verdict.ts';

const check = (more) => ({ name: 'test', package: '.', command: 'test', definition: [], outcome: 'passed', ...more });
/** A name that starts with `!` fails. */
function trial(names, more = {}) {
  const tests = names.map((name) => ({
    file: 'a',
    path: [name.replace('!', '')],
    outcome: name[0] === '!' ? 'failed' : 'passed',
    ...more,
  }));
  return [check({ tests, outcome: names.some((name) => name[0] === '!') ? 'failed' : 'passed' })];
}
function receipt(base, candidate, more = {}) {
  const facts = compare({
    base,
    approved: base,
    candidate,
    isUnchanged: () => true,
    mustPass: [],
    mustFail: [],
    ...more,
  });
  return { ...facts, ...judge({ ...facts, tree: 'new', base: 'old' }) };
}

describe('a test whose name differs from run to run', () => {
  it.each([
    ['test_repr[<Shop at 0x7f3a1c>]', 'test_repr[<Shop at 0x7e00b2>]'],
    ['expires at 2026-01-02T03:04:05.678Z', 'expires at 2026-01-02T03:04:09.001Z'],
    ['GET http://127.0.0.1:40123/ is served', 'GET http://127.0.0.1:39001/ is served'],
    ['TestOpen//tmp/abcXyz/db', 'TestOpen//tmp/qrsTuv/db'],
    ['greets Ada', 'greets Grace Hopper'],
    ["test_sorts[{'a', 'b'}]", "test_sorts[{'b', 'a'}]"],
  ])('is one test as %j and %j', (before, after) => {
    expect(receipt(trial([before, 'b']), trial(['b', after])).verdict).toBe('green');
    expect(receipt(trial([before]), trial([`!${after}`])).tests).toMatchObject([{ base: 'passed', flaw: 'fails' }]);
  });

  it('keeps its outcome, in any order', () => {
    expect(receipt(trial(['!t[1]', 't[2]']), trial(['t[3]', '!t[4]'])).verdict).toBe('no-worse');
  });

  it('has vanished where fewer of its kind run', () => {
    expect(receipt(trial(['t[1]', 't[2]']), trial(['t[3]', 'other'])).verdict).toBe('red');
  });

  it('is told from one that was renamed, by the run of the original tests', () => {
    const changed = (name) => ({ isUnchanged: () => false, frozen: trial([name]) });
    expect(receipt(trial(['t[1]']), trial(['t[2]']), changed('t[3]')).verdict).toBe('green');
    expect(receipt(trial(['t[1]']), trial(['t[2]']), changed('t[1]')).verdict).toBe('tests-changed');
  });

  it('is not said to fail without the change, if it is new and passes there', () => {
    const { tests } = receipt(trial([]), trial(['t[2]']), { newTestsOnBase: trial(['t[3]']) });
    expect(tests).toMatchObject([{ failsOnBase: false }]);
  });

  it('may go away when it is a failure that was named after its error', () => {
    expect(receipt(trial(['!TypeError'], { mayBeError: true }), trial(['adds'])).verdict).toBe('green');
  });
});

describe('a check that Belay only guessed', () => {
  const beside = (outcome, more) => [...trial(['a']), check({ name: 'other', command: 'other', outcome, ...more })];
  const LINT = { guessed: true, kind: 'lint' };

  it.each([
    ['a linter that fails on the base too', 'failed', 'failed', LINT, 'green', 'fails-on-base'],
    ['one that cannot start', 'not-started', 'not-started', { guessed: true }, 'green', 'not-run'],
    ['a linter that the change breaks', 'passed', 'failed', LINT, 'red', undefined],
    ['tests that fail on the base too', 'failed', 'failed', { guessed: true }, 'no-worse', undefined],
    [
      'any linter that needs the network',
      'failed',
      'failed',
      { kind: 'lint', output: 'EAI_AGAIN' },
      'green',
      'not-run',
    ],
    ["not the project's own linter", 'failed', 'failed', { kind: 'lint' }, 'no-worse', undefined],
  ])('%s', (_, base, candidate, more, verdict, excused) => {
    const made = receipt(beside(base, more), beside(candidate, more));
    expect([made.verdict, made.checks[1].excused]).toEqual([verdict, excused]);
  });

  it("does not count a side project's old failures, but does count its new ones", () => {
    const side = (names) => [...trial(['a']), { ...trial(names)[0], package: 'b', guessed: true, isSideProject: true }];
    expect(receipt(side(['!x', 'y']), side(['!x', 'y']))).toMatchObject({
      verdict: 'green',
      reason: expect.stringMatching(/^Apart from `test` in b,/),
    });
    expect(receipt(side(['!x', 'y']), side(['!x', '!y'])).verdict).toBe('red');
    expect(receipt(side(['!x', 'y']), side(['!x'])).verdict).toBe('red');
    expect(receipt(side(['!x']), side(['!x']), { mustPass: ['x'] }).verdict).toBe('red');
  });

  it('counts where it is required, and is no green on its own', () => {
    const failing = beside('failed', LINT);
    expect(receipt(failing, failing, { mustPass: ['other'] }).verdict).toBe('red');
    expect(receipt(failing.slice(1), failing.slice(1)).verdict).toBe('unchecked');
  });
});

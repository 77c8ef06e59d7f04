import { describe, expect, it } from 'vitest';
import { concernsWith as libraryConcerns } from '../../src/index.ts';
import { concernsWith, decide } from '../../src/verify/policy.ts';

const test = (name, base, candidate, flaw) => ({ package: '.', file: 'a.test.js', name, base, candidate, flaw });
const elsewhere = (...args) => ({ ...test(...args), file: 'b.test.js' });
const STILL_FAILS = test('old', 'failed', 'failed', 'still-fails');
const GAP = { path: 'a.js', line: 3, text: 'No test runs this line.' };
const SUSPICION = { kind: 'fitted', path: 'a.js', line: 1, reason: 'It answers 5.' };

function receipt(verdict, level, more = {}) {
  const gaps = ['partial', 'unproven'].includes(level) ? [GAP] : [];
  const checks = [{ package: '.', name: 'test', command: 'npm test', candidate: 'passed' }];
  return { verdict, reason: 'Because.', checks, tests: [], proof: { level, units: [], gaps }, ...more };
}

/** What a task does, in order, while its agent changes nothing. */
function course(given, { changed = [], ...terms } = {}) {
  const concerns = concernsWith(given, changed, { purpose: 'task', ...terms });
  const [spent, actions] = [{}, []];
  for (;;) {
    const { action, round, concerns: asked = [] } = decide(concerns, spent);
    actions.push(action, ...asked.map(({ cause }) => cause));
    if (!round) return actions.join(' ');
    spent[round] = (spent[round] ?? 0) + 1;
  }
}

describe('a task', () => {
  const noWorse = (level, ...tests) => receipt('no-worse', level, { tests: [STILL_FAILS, ...tests] });
  const lint = { package: '.', name: 'lint', command: 'lint', base: 'failed', candidate: 'passed' };

  it.each([
    ['red', receipt('red', 'unknown'), {}, 'repair repair escalate'],
    ['checks that cannot run', receipt('unchecked', 'unknown'), { require: 'none' }, 'escalate'],
    ['no checks', receipt('unchecked', 'unknown', { checks: [] }), {}, 'escalate'],
    ['no checks, by choice', receipt('unchecked', 'unknown', { checks: [] }), { require: 'none' }, 'deliver'],
    ['a comment where tests fail', noWorse('no-code'), {}, 'repair ask no-worse'],
    ['the same with no proof', noWorse('unknown'), { require: 'none' }, 'repair ask no-worse'],
    ['the same, accepted', noWorse('no-code'), { accept: ['no-worse'] }, 'deliver'],
    ['a proven change where tests fail', noWorse('proven'), {}, 'deliver'],
    ['a mended test in another file', noWorse('unknown', elsewhere('b', 'failed', 'passed')), {}, 'deliver'],
    ['one in the same file', noWorse('proven', test('b', 'failed', 'passed')), {}, 'repair ask no-worse'],
    [
      'a file that loads again',
      noWorse('unknown', elsewhere('', 'failed'), elsewhere('b', undefined, 'passed')),
      {},
      'deliver',
    ],
    [
      'a test that passed on a rerun',
      noWorse('no-code', { ...test('b', 'failed', 'passed'), flaky: true }),
      {},
      'repair ask no-worse',
    ],
    ['a mended linter where tests fail', { ...noWorse('no-code'), checks: [lint] }, {}, 'repair ask no-worse'],
    ['suspect', receipt('suspect', 'proven', { suspicions: [SUSPICION] }), { require: 'none' }, 'repair ask suspect'],
    ['tests-changed', receipt('tests-changed', 'proven'), {}, 'ask tests-changed'],
    ['covered', receipt('green', 'covered'), {}, 'prove deliver'],
    ['partial', receipt('green', 'partial'), {}, 'prove deliver'],
    ['partial for want of time', receipt('green', 'partial', { proof: { level: 'partial', gaps: [] } }), {}, 'deliver'],
    ['unproven', receipt('green', 'unproven'), {}, 'prove ask unproven'],
    ['unproven, where none is required', receipt('green', 'unproven'), { require: 'none' }, 'deliver'],
    ['covered, where proven is required', receipt('green', 'covered'), { require: 'proven' }, 'prove ask unproven'],
    ['proven', receipt('green', 'proven'), { require: 'proven' }, 'deliver'],
    ['no-code', receipt('green', 'no-code'), { require: 'proven' }, 'deliver'],
    ['unknown', receipt('green', 'unknown'), {}, 'deliver'],
    ['unknown, where a level was chosen', receipt('green', 'unknown'), { require: 'partial' }, 'ask unproven'],
  ])('with %s', (_what, given, terms, expected) => {
    expect(course(given, terms)).toBe(expected);
  });

  it('settles the concerns that its verdict hides, and asks about all of them at once', () => {
    const tests = [STILL_FAILS, test('gone', 'passed', undefined, 'removed')];
    expect(course(receipt('suspect', 'unproven', { tests, suspicions: [SUSPICION] }), { changed: ['AGENTS.md'] })).toBe(
      'repair repair prove ask suspect no-worse tests-changed settings-changed unproven',
    );
  });

  it("waits for a person where it changes CI settings, Belay's config or instructions", () => {
    const waits = (path) =>
      course(receipt('green', 'proven'), { changed: [path], instructionFiles: ['docs/rules.md'] }) !== 'deliver';
    const settings = ['.github/workflows/ci.yml', '.gitlab-ci.yml', 'Jenkinsfile', 'app/.belay/config.json'];
    const instructions = [
      'claude.md',
      'web/AGENTS.md',
      '.cursor/rules/a.mdc',
      '.claude/settings.json',
      'docs/rules.md',
    ];
    expect([...settings, ...instructions].filter((path) => !waits(path))).toEqual([]);
    expect(['Makefile', 'README.md', 'src/github/ci.js', 'src/agents.js'].filter(waits)).toEqual([]);
  });
});

describe('a report', () => {
  it.each([
    ['green', 'unproven', {}, []],
    ['green', 'partial', { require: 'partial' }, []],
    ['green', 'partial', { require: 'covered' }, ['unproven']],
    ['green', 'unknown', { require: 'partial' }, ['unproven']],
    ['green', 'no-code', { require: 'proven' }, []],
    ['no-worse', 'proven', {}, ['no-worse']],
    ['no-worse', 'proven', { accept: ['no-worse'] }, []],
    ['no-worse', 'unproven', { accept: ['no-worse'], require: 'partial' }, ['unproven']],
    ['tests-changed', 'proven', { accept: ['no-worse'] }, ['tests-changed']],
    ['unchecked', 'unknown', { require: 'none' }, ['unchecked']],
    ['unchecked', 'unknown', { accept: ['unchecked'] }, []],
    ['red', 'unknown', {}, ['red']],
  ])('that is %s and %s, under %j, has the concerns %j', (verdict, level, requirement, causes) => {
    expect(libraryConcerns(receipt(verdict, level), requirement).map(({ cause }) => cause)).toEqual(causes);
  });

  it('refuses a level that does not exist', () => {
    expect(() => libraryConcerns(receipt('green', 'proven'), { require: 'all' })).toThrow('cannot use its requirement');
  });
});

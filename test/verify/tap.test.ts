import { describe, expect, it } from 'vitest';
import { tapReader } from '../../src/verify/tap.ts';

function read(text, files = []) {
  const reader = tapReader();
  for (const piece of text.match(/.{1,7}/gs)) reader.write(piece);
  return reader.end(new Set(files));
}
const named = ({ tests }) =>
  tests.map(({ file, path, outcome }) => `${[file, ...path].filter(Boolean).join(' > ')}: ${outcome}`);

describe('TAP', () => {
  it('gives each point, with its directive and what is said of a failure', () => {
    const report = read(
      '1..4\r\nok 1 adds \\# 1\r\nnot ok 2 subtracts\r\n# expected 1\r\nnoise\r\nok 3 - later # SKIP\r\n\x1b[31mnot ok 4 - soon # TODO x\x1b[0m',
    );
    expect(named(report)).toEqual(['adds # 1: passed', 'subtracts: failed', 'later: skipped', 'soon: skipped']);
    expect(report).toMatchObject({ finished: true, tests: { 1: { detail: 'expected 1\n' } } });
  });

  it.each([
    '# Subtest: t/a.js\n    # Subtest: sums\n        ok 1 - adds\n        not ok 2 - carries\n          ---\n          ok 9\n          ...\n        1..2\n    not ok 1 - sums # time=3ms\n    1..1\nnot ok 1 - t/a.js # time=9ms',
    'not ok 1 - t/a.js # time=9ms {\n    not ok 1 - sums {\n        ok 1 - adds\n        not ok 2 - carries\n        1..2\n    }\n    1..1\n}',
  ])('names subtests by their parents, and finds their file', (body) => {
    const report = read(`TAP version 14\n${body}\n1..1\n`, ['t/a.js']);
    expect(named(report)).toEqual(['t/a.js > sums > adds: passed', 't/a.js > sums > carries: failed']);
    expect(report).toMatchObject({ finished: true, tests: { 0: { file: 't/a.js' } } });
  });

  it("puts tape's assertions under their test, and reads one runner after another", () => {
    const tape = 'TAP version 13\n# adds\nok 1 should be equal\n\n1..1\n# tests 1\n# pass  1\n';
    expect(named(read(`${tape}ok 1 - a\n1..1\n1..1\nok 1 - b`))).toEqual([
      'adds > should be equal: passed',
      'a: passed',
      'b: passed',
    ]);
  });

  it.each(['1..2\nok 1', 'TAP version 13\nok 1', '1..1\nok 1\nBail out! no database'])(
    'is unfinished for %j',
    (text) => {
      expect(read(text).finished).toBe(false);
    },
  );

  it.each(['ok  \tshop/sums\t0.01s\n', 'ok\n', 'rows\n1..3\n'])('is not seen in %j', (text) => {
    expect(read(text)).toBeUndefined();
  });
});

import { expect, it } from 'vitest';
import { requiredAmong } from '../../src/verify/required-tests.ts';

const FAILING = {
  total: { file: 'tests/test_cart.py', name: 'TestCart > test_total[2-3]' },
  empty: { file: 'tests/test_cart.py', name: 'test_ignores_empty' },
  adds: { file: 'src/sum.test.js', name: 'sum > adds' },
  page: { file: 'test/paginate.js', name: 'page 1 (the first) starts at 0' },
  inline: { file: 'src/lib.rs', name: 'tests > parses' },
  sub: { file: 'shop_test.go', name: 'TestPrice > rounds' },
};

const required = (wording) => {
  const found = requiredAmong(Object.values(FAILING), wording);
  return Object.keys(FAILING)
    .filter((key) => found.includes(FAILING[key]))
    .join(' ');
};

it.each([
  ['The tests in test_cart.py fail. Fix the bug in cart.py.', 'total empty'],
  ['see ./tests/test_cart.py:12, and do not change the tests', 'total empty'],
  ['C:\\shop\\tests\\TEST_CART.PY is red', 'total empty'],
  ['test_cart fails', 'total empty'],
  ['Fix tests/test_cart.py::TestCart::test_total', 'total'],
  ['Make test_ignores_empty pass: the cart should ignore empty lines', 'empty'],
  ['Mend test_cart.py, except test_total', 'empty'],
  ['Fix test_total. test_ignores_empty is unrelated.', 'total'],
  ['Add a README, and ignore the failures in `test_cart.py`', ''],
  ['Fix other/test_cart.py, test_cart.pyi and test_totals', ''],
  ['Make sure that sum adds', ''],
  ['The “adds” test is red', 'adds'],
  ['sum.test.js', 'adds'],
  ['Page 1 (the first) starts at 0 fails', 'page'],
  ['Speed up src/paginate.js and src/lib.rs', ''],
  ['The tests in src/lib.rs fail', 'inline'],
  ['TestPrice broke', 'sub'],
])('the task %j requires: %s', (task, expected) => {
  expect(required({ requests: [task] })).toBe(expected);
});

it.each([
  ['The cause is in cart.py. test_total will then pass.', 'total'],
  ['This is about the failures in test_cart.py.', 'total empty'],
  ['Add a discount to cart.py, and a test to test_cart.py.', ''],
  ['test_total fails too, which is unrelated.', ''],
])('the plan %j requires: %s', (plan, expected) => {
  expect(required({ plan, requests: ['Mend the cart.'] })).toBe(expected);
});

it('lets a later message override the task and the plan', () => {
  const requests = ['Fix test_cart.py', 'Never mind test_total, and ignore TestPrice.'];
  expect(required({ plan: 'TestPrice must pass.', requests })).toBe('empty');
});

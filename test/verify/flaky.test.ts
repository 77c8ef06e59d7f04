import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { ADDS, flaws, project, SHOP, TEST, testFile, WRONG } from './project.ts';

/** A project with a test that fails in these runs, counted from 1. The base runs first, and then the change. */
async function failingInRuns(...runs) {
  let asked = 0;
  // A run that is given as a negative number fails in a second test instead.
  const server = createServer((socket) =>
    socket.end(String(runs.find((run) => Math.abs(run) === asked + 1) ?? 0), () => asked++),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close());
  const { port } = server.address();
  const flaky = `import { connect } from 'node:net';
    const run = Number(await connect(${port}, '127.0.0.1').toArray());
    it('races', () => assert.ok(run >= 0));
    it('waits', () => assert.ok(run <= 0));`;
  return project({ ...SHOP, [TEST]: testFile(ADDS + flaky) }, { ports: [port] });
}

it.each([
  ['it is flaky on the base too', { README: '' }, [2, 4]],
  ['nothing has changed', {}, [1]],
  ['two tests that are flaky on the base fail in turn', { README: '' }, [2, -3, 5, -6]],
])('excuses and names a test that passes on a rerun, where %s', async (_, changes, runs) => {
  const receipt = await (await failingInRuns(...runs)).receipt(changes);
  expect(receipt.verdict).toBe('green');
  expect(receipt.reason).toMatch(/Flaky: .* > waits/);
});

it('does not excuse a test that is flaky only with the change', async () => {
  const receipt = await (await failingInRuns(2)).receipt({ README: '' });
  expect(receipt.tests.at(-1)).toMatchObject({ name: 'waits', flaw: 'fails', flaky: true });
});

it('does not excuse a second test that fails only in a rerun of the change', async () => {
  const receipt = await (await failingInRuns(2, -3, 5)).receipt({ README: '' });
  expect(receipt.verdict).toBe('red');
});

it('does not let a flaky test excuse one that fails twice', async () => {
  const { verdict, tests } = await (await failingInRuns(2, 4)).receipt({ 'add.js': WRONG });
  expect(verdict).toBe('red');
  expect(tests.map(({ flaw, flaky }) => flaw ?? flaky)).toEqual(['fails', undefined, true]);
});

it('runs a change that draws on chance again, though it passed', async () => {
  const shop = await failingInRuns(3);
  const receipt = await shop.receipt({ 'add.js': 'export const add = (a, b) => a + b + 0 * Math.random();\n' });
  expect([receipt.verdict, ...flaws(receipt)]).toEqual(['red', 'waits: fails']);
});

it('does not let one failure on the base excuse a regression', async () => {
  const receipt = await (await failingInRuns(1, 2, 4)).receipt({ README: '' });
  expect([receipt.verdict, ...flaws(receipt)]).toEqual(['red', 'waits: fails']);
});

it('reruns in a fresh checkout, so that the first run can leave nothing for the second', async () => {
  const learns = `import fs from 'node:fs';
    const seen = fs.existsSync('seen');
    fs.writeFileSync('seen', '');
    export const add = (a, b) => (seen ? a + b : 0);`;
  const { verdict, tests } = await (await project(SHOP)).receipt({ 'add.js': learns });
  expect([verdict, tests[0].flaky]).toEqual(['red', undefined]);
});

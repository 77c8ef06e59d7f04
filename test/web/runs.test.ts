import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FINISH, FIX, REWRITTEN_TEST, sum, task, verdict, writing } from '../shells/cli/shop.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from './browser.ts';

const HOSTILE = '<img src=x onerror="alert(1)"> [run](javascript:alert(1)) ![pixel](/assets/icon.svg)';
const PLAN = `## Scripted plan\n\n1. Mend \`sum\`\n2. **Check** it\n\n\`\`\`js\nconst sum = (a, b) => a + b;\n\`\`\`\n\n${HOSTILE}`;

inChromium('takes a run from the terminal through its gate to the folder', async () => {
  const finding = { severity: 'low', title: 'No test for strings', detail: 'Scripted.', path: 'sum.js', line: 1 };
  const [noted, again] = [{ text: 'Scripted: noted.' }, writing('sum.js', sum('b + a'))];
  const me = await task({
    plan: [{ text: PLAN }],
    implement: [FIX, writing('sum.test.js', REWRITTEN_TEST), FINISH, noted, again, FINISH],
    review: [verdict(true, [finding])],
  });
  const server = await serving(me);
  const page = await visit(server, '/waiting');
  await sees(page, 'Nothing waits for you');
  expect(page.url()).not.toContain('token');
  await audit(page, 'waiting-empty');

  expect(await me.run()).toMatchObject({ state: 'waiting' });
  await sees(page, 'The change alters tests or checks');
  await audit(page, 'waiting');
  await follow(page, 'fix sum');
  await page.getByRole('heading', { name: 'Scripted plan' }).waitFor();
  await sees(page, '<img src=x onerror="alert(1)">');
  expect(await page.locator('.markdown :is(img, a)').count()).toBe(0);
  await page.getByText('Made 2 edits').click();
  await page.getByLabel('Message').fill('A better name');
  await page.reload();
  expect(await page.getByLabel('Message').inputValue()).toBe('A better name');
  await audit(page, 'gate');

  await press(page, 'Approve');
  await sees(page, noted.text);
  expect(me.server.requests.at(-1).raw).toContain('A better name');
  await follow(page, 'See the changes');
  await sees(page, '2 files changed');
  expect(await page.locator('.diff-code .changed').allTextContents()).toEqual([
    '-',
    '+',
    'adds',
    'equal',
    'sums',
    'ok',
  ]);
  await press(page, 'Side by side');
  await audit(page, 'changes');
  await follow(page, 'Receipt');
  await page.getByRole('row', { name: /adds.*removed or renamed.*failed absent/ }).waitFor();
  await audit(page, 'receipt');
  await follow(page, 'Timeline');
  await page.getByRole('row', { name: /^Implement/ }).waitFor();
  await audit(page, 'timeline');

  await follow(page, 'Conversation');
  await press(page, 'Apply to the folder');
  await sees(page, 'The patch is applied');
  expect(readFileSync(join(me.root, 'sum.js'), 'utf8')).toBe(sum('a + b'));
  await audit(page, 'applied');
  await page.getByLabel('Message').fill('Swap them');
  await press(page, 'Send');
  await sees(page, 'It builds on the one that you applied.');
});

inChromium('shows a proof with its gaps, and marks the lines that no test holds', async () => {
  const half = writing('half.js', 'export function half(n) {\n  return n / 2;\n}\n');
  const me = await task({ implement: [FIX, half, FINISH] }, { config: { verify: { proof: true } } });
  const { receipt } = await me.run();
  expect(receipt.proof.level).toBe('partial');
  const page = await visit(await serving(me), '/runs');
  await follow(page, 'fix sum');
  await sees(page, '1 of 2 changed functions');
  await sees(page, 'No test calls');
  await audit(page, 'proof');
  await follow(page, 'See the changes');
  await sees(page, '2 files changed');
  await page.locator('.diff-gap').waitFor();
  expect(await page.locator('[data-unheld]').count()).toBe(3);
  await audit(page, 'proof-changes');
});

inChromium('makes a patch from one box, discards it, follows a moved checkout, and filters the list', async () => {
  const cells = (text) => `${`| ${text} `.repeat(14)}|\n`;
  const me = await task({ plan: [{ text: cells('Measurement') + cells('---') + cells('Scripted') }] });
  const server = await serving(me, ['--repo', me.root, ...me.server.flags]);
  const page = await visit(server);
  await page.getByLabel('Describe a change').fill('fix sum');
  await audit(page, 'project');
  await press(page, 'Make a patch');
  await sees(page, 'The patch is ready');
  await audit(page, 'ready');
  await press(page, 'Discard');
  await sees(page, 'You discarded this patch');
  expect(await server.api('/journals?needsPerson=true')).toHaveLength(0);

  renameSync(me.root, join(me.home, 'moved'));
  await follow(page, 'Give its new place');
  await page.getByLabel('New path of the checkout').fill('~/moved');
  await press(page, 'Use this folder');
  await page.getByLabel('Describe a change').waitFor();

  await follow(page, 'All runs');
  await page.getByLabel('Project', { exact: true }).selectOption('moved');
  await page.getByLabel('State').selectOption('failed');
  await sees(page, 'No run matches');
  await page.getByLabel('State').selectOption('done');
  await sees(page, 'Discarded');
  await page.getByLabel('Last active until').fill('2020-01-01');
  await page.reload();
  await sees(page, 'No run matches');
  await press(page, 'Clear the filters');
  await page.getByLabel('Show whole dates').check();
  await sees(page, /, \d{4}, \d\d:\d\d/);
  await audit(page, 'filters');

  await follow(page, 'fix sum');
  await press(page, 'Apply to the folder');
  await sees(page, 'The patch is applied');
  expect(readFileSync(join(me.home, 'moved/sum.js'), 'utf8')).toBe(sum('a + b'));
  expect((await me.belay(['list'])).stdout).toMatch(/SOURCE +TARGET +TITLE\n.* prompt +~\/moved +fix sum/);
});

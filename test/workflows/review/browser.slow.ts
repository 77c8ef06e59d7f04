import { once } from 'node:events';
import { expect } from 'vitest';
import { model, user } from '../../support/belay.ts';
import { needing, works } from '../../support/programs.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from '../../web/browser.ts';
import { CHANGE, FINDINGS, pullRequest, reviewerOf, reviewing, verdict } from './shop.ts';

const withLychee = works('lychee', '--version') ? inChromium : needing('lychee');

withLychee('reviews a pull request, with each finding at its line', async () => {
  const pull = await pullRequest({
    ...CHANGE,
    'sale.md': '# Sale\n\n[Terms](#terms), [prices](prices.html)\n',
    'sale.png': Buffer.from([0]),
  });
  const requests = [];
  const go = new AbortController();
  const held = once(go.signal, 'abort');
  const { flags } = await model(async (request) => {
    requests.push(request);
    if (request.messages.at(-1).text.includes('Is this slow?')) await held;
    if (request.messages[0].text.includes('Rounding') && reviewerOf(request) === 'code')
      return verdict('Scripted.', FINDINGS.code.slice(0, 1));
    if (request.messages[0].text.includes('Taxes')) return { text: 'Scripted, and no verdict.' };
    return request.messages.at(-1).text.includes('Never mind')
      ? { text: 'Scripted, and slow', fault: 'stall' }
      : reviewing(request);
  });
  const server = await serving(user({}, pull.hub.env), ['--repo', pull.root, ...flags]);
  const page = await visit(server);
  await page.getByLabel('Review a change').check();
  await page.getByLabel('pull request URL').fill(pull.url.replace('shop', 'till'));
  await press(page, 'Start');
  await sees(page, 'ada/till is not a remote');
  await page.getByLabel('pull request URL').fill(pull.url);
  for (const name of ['Security', 'Documentation']) await page.getByLabel(name, { exact: true }).check();
  await audit(page, 'new-review');
  await press(page, 'Start');

  const card = page.getByRole('article', { name: 'An empty cart throws' });
  const lineAbove = () => card.evaluate(({ parentElement }) => parentElement.previousElementSibling.textContent);
  expect(await lineAbove()).toContain('item.price * item.discount');
  await page.getByText('Inspected 2 of 3 changed files. Binary: 1.').first().click();
  await sees(page, 'sale.png');

  await press(card, 'Ask about this');
  await card.getByLabel('Message').fill('Never mind');
  await press(card, 'Send');
  await sees(card, 'Thinking…');
  await press(page, 'Stop model');
  await press(page, 'Edit previous message');
  await page.getByLabel('Your message').fill('When is it empty?');
  await press(page, 'Send instead');
  await sees(card, 'A scripted answer on code.');
  expect(reviewerOf(requests.at(-1))).toBe('code');
  expect(JSON.stringify(requests.at(-1))).not.toMatch(/Never mind|The buyer sets/);

  await press(card, 'Post comment on GitHub');
  const link = await card.getByRole('link', { name: 'Posted on GitHub' }).getAttribute('href');
  expect(await pull.hub.api('GET /pulls/1/comments')).toMatchObject([{ html_url: link, line: 2 }]);
  const outside = page.getByRole('article', { name: 'A rate is unused' });
  await sees(outside, "Outside the pull request's diff");
  expect(await outside.getByRole('button', { name: 'Post comment on GitHub' }).count()).toBe(0);
  await card.scrollIntoViewIfNeeded();
  await audit(page, 'review-cards');
  await page.getByLabel('Message').fill('Is this slow?');
  await press(page, 'Check documentation links');
  await page.getByPlaceholder('They answer next').fill('And is it safe?');
  await press(page, 'Send');
  go.abort();
  await expect
    .poll(() => page.locator('.review-exchange .said').allTextContents(), { timeout: 120_000 })
    .toEqual(['When is it empty?', 'Is this slow?', 'And is it safe?'].map((text) => `You: ${text}`));
  await page
    .getByRole('listitem')
    .filter({ hasText: /Broken\s*sale\.md#terms/ })
    .waitFor();
  await page
    .getByRole('listitem')
    .filter({ hasText: /Needs a look\s*prices\.html/ })
    .waitFor();
  await audit(page, 'review-links');

  await follow(page, 'Changes');
  await press(page, 'Side by side');
  expect(await lineAbove()).toContain('item.price * item.discount');
  await follow(page, 'Conversation');
  await sees(page, 'Security reviewer asks for changes');
  await page.getByLabel('Message').fill('Rounding');
  await press(page, 'Review with this focus');
  await page.getByRole('link', { name: 'Findings', exact: true }).click();
  await sees(page, 'Focus: Rounding');
  expect(requests.slice(-3).map(({ messages }) => messages.length)).toEqual([1, 1, 1]);

  await sees(card, 'Posted on GitHub');
  await sees(outside, 'From an earlier pass');
  await press(outside, 'Dismiss');
  await page.getByLabel('Reason').fill('It is for the sale.');
  await press(page, 'Dismiss it');
  await page.getByText('1 dismissed finding').click();
  await sees(page, 'It is for the sale.');
  await audit(page, 'review-dismissed');
  await page.getByLabel('Message').fill('Taxes');
  await press(page, 'Review with this focus');
  await sees(page, 'A later pass gave no verdict, so this review still stands.');
  await sees(card, 'Posted on GitHub');
  await press(page, 'Finish review');
  await press(page, 'Reopen');
  await press(page, 'Finish review');
  await follow(page, 'Read the reports');
  for (const name of ['review.md', 'review.json', 'documentation-links.json']) await sees(page, name);

  pull.push({ 'cart.js': '// Emptied.\n' });
  await page.getByRole('link', { name: 'Findings', exact: true }).click();
  await press(page, 'Review it again');
  await page.locator('.review-target', { hasText: pull.head.slice(0, 7) }).waitFor();
  await sees(page, 'The review is ready.');
  expect(requests.at(-1).messages[0].text).toContain('+// Emptied.');
});

// A project without checks of its own, in a browser: proposed checks, stopping them, and the walkthrough.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FINISH, verdict, writing } from '../shells/cli/shop.ts';
import { calling, model, user } from '../support/belay.ts';
import { folder } from '../support/files.ts';
import { checkout } from '../workflows/phased/driver.ts';
import { audit, follow, inChromium, press, sees, serving, slowStream, visit } from './browser.ts';

inChromium('stops proposed checks, keeps what they printed, checks again and walks through the change', async () => {
  const signals = folder();
  const [begun, go] = [join(signals, 'begun'), join(signals, 'go')];
  const check = `echo $((6 * 7)) so far; touch ${begun}; until [ -e ${go} ]; do sleep 0.1; done; sort -c list.txt`;
  const backend = await model({
    'when You explore': [{ text: 'Scripted: it is a sorted list.' }],
    'when You find out how': [calling('propose_checks', { summary: 'Scripted.', commands: [check] })],
    'when You walk the user': [
      calling('ask_questions', { questions: ['Why does b come last?', 'What reads it?', 'What could break?'] }),
      { text: 'Scripted: the order is what the check holds.' },
    ],
    implement: [writing('list.txt', 'a\nb\n'), FINISH],
    review: [verdict(true)],
  });
  const root = checkout({ 'list.txt': 'a\n' });
  const server = await serving(user(), ['--repo', root, '--sandbox', 'none', '--unsigned-commits', ...backend.flags]);
  const page = await visit(server);
  const project = new URL(server.url).pathname;
  const { id } = await server.api(`${project}/tasks`, { kind: 'explore', name: 'Add b', task: 'Add b to the list.' });
  const hold = await slowStream(page);
  await page.goto(`${server.origin}/runs/${id}`);

  await press(page, 'Choose another step');
  await press(page, 'Implement');
  await sees(page, 'sort -c list.txt');
  await audit(page, 'proposed-checks');
  expect(existsSync(begun)).toBe(false);
  await press(page, 'Approve these checks');
  await expect.poll(() => existsSync(begun), { timeout: 60_000 }).toBe(true);
  await press(page, 'Stop checks');
  await sees(page, 'What the stopped checks printed');
  await follow(page, 'Reports');
  await page.getByText('stopped-checks.log').click();
  await sees(page, '42 so far');
  await page.goBack();

  writeFileSync(go, '');
  await press(page, 'Recheck');
  await page.getByRole('button', { name: 'Security review' }).waitFor();
  const release = await hold();
  await page.getByLabel('Message').fill('Gone once the answer is stored.');
  await press(page, 'Code review');
  await expect.poll(() => page.getByLabel('Message').inputValue(), { timeout: 60_000 }).toBe('');
  // The page has not heard yet that this gate is answered, and must take no second answer for it.
  expect(await page.getByRole('button', { name: 'Security review' }).isDisabled()).toBe(true);
  await release();
  await press(page, 'Security review');
  await press(page, 'Code walkthrough');
  await sees(page, 'Why does b come last?');
  await page.getByLabel('Message').fill('The list is sorted.');
  await press(page, 'Send');
  await sees(page, 'the order is what the check holds');
  await audit(page, 'walkthrough');
  for (const at of [2, 3]) {
    await sees(page, `question ${at} of 3`);
    await press(page, 'Skip this question');
  }
  await press(page, 'Prepare local handoff');
  await sees(page, 'Ready to hand off');
});

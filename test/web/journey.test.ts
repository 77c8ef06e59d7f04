// From an idea to a handoff in a browser, with the server killed on the way.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { scriptFrom } from '../../src/models/scripted.ts';
import { calling, model, user } from '../support/belay.ts';
import { contents, git } from '../support/files.ts';
import { needing, works } from '../support/programs.ts';
import { checkout } from '../workflows/phased/driver.ts';
import { PYTHON_FILES, PYTHON_SCRIPT } from '../workflows/phased/python-shop.ts';
import { audit, follow, hasChromium, inChromium, press, sees, serving, visit } from './browser.ts';

const NODE = {
  files: contents('examples/shop'),
  script: JSON.parse(readFileSync('examples/shop.feature.script.json', 'utf8')),
  newTest: 'an empty list has one page',
  guarded: 'test/paginate.test.js',
};
const PYTHON = {
  files: PYTHON_FILES,
  script: PYTHON_SCRIPT,
  newTest: 'test_counts_pages',
  guarded: 'test_pages.py',
  runsOn: true,
};

async function journey({ files, script, newTest, guarded, runsOn }, look) {
  const root = checkout(files);
  let stalled = false;
  const play = scriptFrom(script);
  const backend = await model((request) => {
    if (request.messages.at(-1).text === 'approve') return calling('specify', { reply: 'Scripted: use the button.' });
    const isImplementersSecond = request.instructions.startsWith('You carry out') && request.messages.length > 1;
    if (stalled || !isImplementersSecond) return play(request);
    stalled = true;
    return { text: 'Half of a reply, which the kill cuts off.', fault: 'stall' };
  });
  const server = await serving(user(), ['--repo', root, '--unsigned-commits', ...backend.flags]);
  const page = await visit(server);
  const say = async (text) => {
    await page.getByLabel('Message').fill(text);
    await page.getByLabel('Message').press('Control+Enter');
  };
  const choose = async (step) => runsOn || press(page, step);

  await page.getByLabel('What should change?').fill('Shoppers should see how many pages there are.');
  await page.getByLabel('Name', { exact: true }).fill('Count the pages');
  if (runsOn) await page.getByLabel('Run on between phases').check();
  await look(page, 'new-task');
  await press(page, 'Start');
  await page.getByPlaceholder('Answer the interviewer').waitFor();
  await look(page, 'interview');
  await say('One empty page.');
  await sees(page, 'Acceptance criteria');
  await say('approve');
  await sees(page, 'use the button');
  await sees(page, 'Approve this specification?');

  await server.restart();
  await look(page, 'specification');
  await press(page, 'Approve specification');
  await choose('Write failing tests');
  await sees(page, 'Approve these failing tests?');
  await page.getByRole('row', { name: new RegExp(`${newTest}.*fails as required`) }).waitFor();
  await look(page, 'tests');
  await press(page, 'Approve tests');

  await choose('Implement');
  await sees(page, 'Half of a');
  await look(page, 'streaming');
  await server.restart();
  await sees(page, 'The process that was running it ended');
  await look(page, 'killed');
  await press(page, 'Resume');
  await sees(page, 'The change alters tests or settings');
  await page.locator('.card', { hasText: 'Allow that?' }).locator('summary', { hasText: guarded }).waitFor();
  expect(git(root, 'log', '--all', '--format=%s')).not.toContain('Implement');
  await look(page, 'permission');
  await press(page, 'Approve changes and continue');

  await choose('Refactor');
  await choose('Code review');
  await sees(page, 'fix or dismiss each finding');
  await look(page, 'findings');
  await press(page, 'Dismiss');
  await page.getByLabel('Reason').fill('Callers pass a constant.');
  await look(page, 'dismiss');
  await press(page, 'Dismiss it');
  await choose('Security review');
  await choose('Prepare local handoff');
  await sees(page, 'Ready to hand off');
  await look(page, 'finished');

  // Two reconnects have lost and doubled nothing: a fresh load shows the same.
  const live = await page.locator('.transcript').innerText();
  expect(live.match(/One empty page\.|Half of a/g)).toEqual(['One empty page.']);
  await page.reload();
  await sees(page, 'Ready to hand off');
  expect(await page.locator('.transcript').innerText()).toBe(live);

  await follow(page, 'Read the pull request description');
  await sees(page, /dismissed, medium: A size of 0 .* Callers pass a constant/);
  await look(page, 'reports');
  await follow(page, 'Receipt');
  await sees(page, 'Receipt: green');
  await look(page, 'green');
  const [branch] = /belay\/\S+/.exec(git(root, 'branch'));
  expect(git(root, 'log', '--format=%s', branch)).toMatch(
    /^(Refactor: .*\n)?Implement: .*\nAdd failing tests: .*\nStart\n$/,
  );
  expect(git(root, 'status', '--porcelain')).toBe('');
}

inChromium('takes a Node project from an interview to a handoff', () => journey(NODE, audit), 900_000);

const withPython = needing('chromium and python3', hasChromium && works('python3', '--version'));
withPython('takes a Python project from an interview to a handoff', () => journey(PYTHON, () => {}), 900_000);

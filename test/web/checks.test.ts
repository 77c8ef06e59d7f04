// A project without checks of its own, in a browser: proposed checks, stopping them, the walkthrough, and changes of mind.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scriptFrom } from '../../src/models/scripted.ts';
import { FINISH, verdict, writing } from '../shells/cli/shop.ts';
import { calling, model, user } from '../support/belay.ts';
import { folder, git, writeFiles } from '../support/files.ts';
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

inChromium(
  'goes on without checks, keeps a finding, asks about leftovers, exports a paused task, and deletes it whole',
  async () => {
    const critical = { severity: 'critical', title: 'The list is not sorted', detail: 'Scripted.' };
    let reviews = null;
    const play = scriptFrom({
      'when You find out how': [calling('propose_checks', { summary: 'Scripted.', commands: [] })],
      'when You write tests': [writing('list.test', 'b\n'), calling('submit_tests', { summary: 'S.', tests: ['b'] })],
      implement: [writing('half.txt', ''), calling('give_up', { reason: 'Scripted: too hard.' })],
    });
    const backend = await model((request) => {
      if (!request.tools.includes('verdict')) return play(request);
      return reviews ? (reviews.shift() ?? verdict(true)) : { text: 'Scripted, and no verdict.' };
    });
    const root = checkout({ 'list.txt': 'a\n' });
    git(root, 'config', 'commit.gpgSign', 'true');
    git(root, 'config', 'gpg.program', 'false');
    const me = user();
    const server = await serving(me, ['--repo', root, '--sandbox', 'none', ...backend.flags]);
    const page = await visit(server);
    const name = 'सूची जाँचें รายการ';
    await page.getByLabel('Write tests').check();
    await page.getByLabel('What should be tested?').fill(name);
    await press(page, 'Start');
    await page.getByRole('heading', { name }).waitFor();
    const id = page.url().split('/').at(-1);
    const { worktree, branch } = (await server.api(`/journals/${id}`)).named;
    await press(page, 'Go on without checks');
    await sees(page, 'These were not run');
    await press(page, 'Approve tests');

    await sees(page, 'Nothing was committed');
    await press(page, 'Export handoff');
    await Promise.all([page.waitForEvent('download'), press(page, 'Download handoff')]);
    git(root, 'config', 'commit.gpgSign', 'false');
    await press(page, 'Try again');
    await sees(page, "The task's branch has 1 commit");
    await press(page, 'Choose another step');

    await press(page, 'Code review');
    await sees(page, 'Code review is not done, because the reviewer gave no verdict.');
    reviews = [verdict(false, [critical])];
    await press(page, 'Code review');
    await press(page, 'Fix');
    await sees(page, 'Fix: finding 1');
    await sees(page, 'The agent stopped short');
    await press(page, 'Choose another step');
    await press(page, 'Code review');
    await sees(page, 'The agent left unfinished work');
    await audit(page, 'leftovers');
    await press(page, 'Take it back');
    // This pass approves, and does not repeat the finding.
    await press(page, 'Dismiss');
    await page.getByLabel('Reason').fill('It has one line.');
    await press(page, 'Dismiss it');
    await press(page, 'Security review');
    await press(page, 'Prepare local handoff');
    await sees(page, 'Ready to hand off');

    writeFiles(worktree, { 'list.txt': 'a\nb\n' });
    await press(page, 'Choose another step');
    await press(page, 'Prepare local handoff');
    await page.getByRole('button', { name: 'Security review' }).waitFor();
    await follow(page, 'Reports');
    await sees(page, `Edit by hand: ${name}`);
    expect(await page.getByText(/Pull request description|pr-description\.md/).count()).toBe(0);
    expect(git(root, 'ls-tree', '--name-only', branch)).toBe('list.test\nlist.txt\n');
    rmSync(join(me.state, 'runs', id, 'reports'), { recursive: true });
    await page.reload();
    await sees(page, 'No reports yet');

    const lock = join(root, '.git/refs/heads', `${branch}.lock`);
    writeFileSync(lock, '');
    await press(page, 'Delete task');
    await page.getByLabel("Type the task's name").fill(name);
    await press(page, 'Delete for good');
    await sees(page, 'Nothing was deleted.');
    expect([existsSync(worktree), (await server.api(`/journals/${id}`)).state]).toEqual([true, 'waiting']);
    rmSync(lock);
    await press(page, 'Delete for good');
    await page.getByLabel('Describe a change').waitFor();
  },
  900_000,
);

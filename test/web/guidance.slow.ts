import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FILES } from '../shells/cli/shop.ts';
import { calling, model, user } from '../support/belay.ts';
import { folder, git, repository, writeFiles } from '../support/files.ts';
import { cloneOf, sums } from '../transfer/handoff/sums.ts';
import { checkout } from '../workflows/phased/driver.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from './browser.ts';

async function open(root, script) {
  const [me, backend] = [user(), await model(script)];
  const server = await serving(me, ['--repo', root, ...backend.flags]);
  const project = new URL(server.url).pathname;
  const startChat = async (name, task) => (await server.api(`${project}/tasks`, { kind: 'chat', name, task })).id;
  return { me, backend, server, project, startChat, page: await visit(server) };
}

const field = (page, label) => page.getByLabel(label, { exact: true });

inChromium(
  'edits memory, keeps a draft through a conflict, restores a version, and saves a note from a chat',
  async () => {
    const root = checkout(FILES);
    const { me, page, server, startChat } = await open(root, () => ({ text: 'Scripted.' }));
    await follow(page, 'Memory');
    await field(page, 'Notes').fill('Prices are in <b>cents</b>.');
    await field(page, 'Reference files').fill('sum.js\nsum.test.js');
    await press(page, 'Save memory');
    await sees(page, '## sum.js');
    writeFiles(root, { 'sum.test.js': 'edited' });
    await sees(page, 'Stale: this file has changed');

    await field(page, 'Notes').fill('My draft.');
    writeFiles(root, { 'sum.js': 'changed' });
    await me.belay(['memory', 'add', 'From the terminal.'], { cwd: root });
    await sees(page, 'Someone has changed the memory');
    await sees(page, 'Stale: changed');
    await press(page, 'Save memory');
    await sees(page, 'nothing was saved');
    await page.reload();
    expect(await field(page, 'Notes').inputValue()).toBe('My draft.');
    await audit(page, 'memory');
    await press(page, 'Discard draft & load current');
    expect(await field(page, 'Notes').inputValue()).toBe('Prices are in <b>cents</b>.\n\nFrom the terminal.');

    await page
      .getByRole('button', { name: /^View version/ })
      .last()
      .click();
    await press(page, 'Make this current');
    await sees(page, 'This is current');
    const id = await startChat('Talk', 'Save this to project memory: every job must be safe to retry');
    await page.goto(`${server.origin}/runs/${id}`);
    await sees(page, 'Saved to project memory');
    await audit(page, 'memory-chat');
    await follow(page, /^Version/);
    await sees(page, /^Pinned/);
    expect(await field(page, 'Notes').inputValue()).toBe(
      'Prices are in <b>cents</b>.\n\nevery job must be safe to retry',
    );
    await press(page, 'Use for the selected task');
    await sees(page, 'The task has this version now');
    await audit(page, 'memory-version');

    await field(page, 'Notes').fill('Edited later.');
    await press(page, 'Save memory');
    await press(page, 'Give it the current version');
    await page.locator('.card', { hasText: 'What agents receive' }).getByText('Edited later.').waitFor();
    await page.goto(`${server.origin}/runs/${id}`);
    await field(page, 'Message').fill(`Save this to project memory: ${'too long '.repeat(4000)}`);
    await press(page, 'Send');
    await sees(page, /not saved/i);
    expect(await page.getByText('Saved to project memory', { exact: true }).count()).toBe(1);
  },
);

inChromium('finds an agent, drafts another in a chat, saves it to a repository and assigns it', async () => {
  const draft = {
    name: 'SQL guide',
    role: 'chat',
    languages: ['SQL'],
    expertise: ['Indexes'],
    instructions: 'Mind full scans.',
  };
  const replies = [
    calling('propose_agent', { answer: 'Scripted: here is a draft.', definition: draft }),
    calling('propose_agent', { answer: 'Scripted: an owl it is.', definition: { ...draft, avatar: 'owl' } }),
  ];
  const agents = repository({ 'README.md': '' });
  const { page, backend, startChat } = await open(checkout(FILES), {
    'when define an agent': replies,
    chat: [{ text: 'Scripted.' }],
  });
  await follow(page, 'Agents');
  await sees(page, 'Rust reviewer');
  await audit(page, 'agents');
  await field(page, 'Search').fill('haskell');
  await field(page, 'Role').selectOption('Code reviewer');
  expect(await page.locator('.agent-tile h3').allTextContents()).toEqual(['Haskell reviewer']);

  await press(page, 'Add agent');
  await page.getByLabel('What help do you need?').fill('Help with slow queries');
  await press(page, 'Start the chat');
  await sees(page, 'Mind full scans.');
  await field(page, 'Message').fill('Make it an owl');
  await press(page, 'Send');
  await sees(page, 'an owl it is');
  await sees(page, 'Mind full scans.');
  await audit(page, 'workshop');
  const portrait = await page.locator('.portrait').innerHTML();
  await page.getByLabel('Path of the agent repository').fill(agents);
  await press(page, 'Use this repository');
  await press(page, 'Save to repository');
  await follow(page, 'View agent');
  const [file] = readdirSync(join(agents, 'agents'));
  expect(JSON.parse(readFileSync(join(agents, 'agents', file), 'utf8'))).toEqual({ ...draft, avatar: 'owl' });
  expect(git(agents, 'status', '--short')).toBe('?? agents/\n');
  expect(await page.locator('.portrait').innerHTML()).toBe(portrait);

  await press(page, 'Use for this project');
  await sees(page, /^In use in/);
  await audit(page, 'agent');
  await follow(page, 'All agents');
  await page.getByText(/^Agents for/).click();
  expect(await field(page, 'Chat').inputValue()).toBe(file.replace('.json', ''));
  await audit(page, 'assignments');
  await startChat('Talk', 'Hello');
  await expect.poll(() => backend.requests.at(-1).raw, { timeout: 60_000 }).toContain('You work as \\"SQL guide\\"');

  // An agent that is edited to have another role no longer plays the one that it was assigned to.
  await field(page, 'Search').fill('SQL guide');
  const inUse = page.locator('.agent-tile').getByText('In use');
  await inUse.waitFor();
  writeFiles(agents, { [`agents/${file}`]: { ...draft, role: 'explorer' } });
  await press(page, 'Refresh the catalogue');
  await inUse.waitFor({ state: 'detached' });
});

inChromium('previews and imports a handoff, asks for a recheck before the approval, and exports it again', async () => {
  const root = sums();
  const { page, backend, server, project, me } = await open(root, []);
  await follow(page, 'Settings');
  await field(page, 'Handoff file').setInputFiles({
    name: 'cut.json',
    mimeType: 'application/json',
    buffer: Buffer.from('{"format":'),
  });
  await sees(page, 'cannot be imported');
  await field(page, 'Handoff file').setInputFiles('test/transfer/handoff/fixtures/format-1.handoff');
  await sees(page, 'It waits: Approve these failing tests?');
  expect(await server.api('/journals')).toHaveLength(0);
  await audit(page, 'handoff-preview');
  await press(page, 'Import paused work');
  await page.getByRole('main').getByRole('link', { name: 'Sums' }).click();
  await sees(page, 'It came in a handoff file');
  await audit(page, 'handoff-paused');
  await press(page, 'Continue from saved step');
  await sees(page, 'This was checked on another machine');
  expect(await page.getByRole('button', { name: 'Approve tests' }).count()).toBe(0);
  await press(page, 'Run checks again');
  await press(page, 'Approve tests');
  await page.getByRole('button', { name: 'Implement', exact: true }).waitFor();
  expect(backend.requests).toEqual([]);

  await page.goto(`${server.origin}${project}/settings`);
  await page.getByRole('checkbox', { name: /^Sums/ }).check();
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download handoff')]);
  const file = join(folder(), download.suggestedFilename());
  await download.saveAs(file);
  const { stdout } = await me.belay(['handoff', 'import', file, '--preview'], { cwd: cloneOf(root) });
  expect(stdout).toContain('Sums\n  It waits: Choose the next step.');
});

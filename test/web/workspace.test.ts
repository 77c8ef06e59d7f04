import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { expect } from 'vitest';
import { FILES } from '../shells/cli/shop.ts';
import { model, user } from '../support/belay.ts';
import { folder, git, repository } from '../support/files.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from './browser.ts';

inChromium(
  'keeps projects apart, and a chat through stops, edits and failures',
  async () => {
    const replies = [
      { text: 'Scripted, and never finished.', fault: 'stall' },
      { text: 'Scripted answer.' },
      { status: 401, text: 'Scripted refusal.' },
    ];
    const backend = await model(() => replies.shift() ?? { text: 'Scripted again.' });
    const me = user();
    const server = await serving(me, ['--openai-compat', '--url', backend.url, '--model', 'first']);
    const [shop, other] = [repository(FILES), repository(FILES)];
    const page = await visit(server);
    const add = async (tab, path) => {
      await tab.getByLabel('Path of the checkout').fill(path);
      await press(tab, 'Add project');
    };
    await add(page, folder());
    await sees(page, 'is not a git checkout');
    await audit(page, 'projects-empty');
    await add(page, shop);

    await page.getByLabel('General chat').check();
    await page.getByLabel('What is on your mind?').fill('Why does sum subtract?');
    await follow(page, 'Workflow guide');
    await audit(page, 'guide');
    await follow(page, 'Settings');
    await page.getByLabel('Preferred backend and model').selectOption('scripted');
    await sees(page, 'Saved');
    await audit(page, 'settings');
    await follow(page, 'New task');
    await press(page, 'Start');
    await sees(page, 'Scripted, and');

    const tab = await page.context().newPage();
    await tab.goto(`${server.origin}/projects`);
    await press(tab, `Remove ${basename(shop)}`);
    await press(tab, 'Remove');
    await sees(tab, 'is still running in this project');
    await press(tab, 'Back');
    await add(tab, other);
    await sees(tab, `What shall we do in ${basename(other)}?`);
    await tab.close();
    await page.reload();
    await page.locator('.project-menu', { hasText: shop }).waitFor();

    await press(page, 'Stop model');
    await press(page, 'Edit previous message');
    expect(await page.getByLabel('Your message').inputValue()).toBe('Why does sum subtract?');
    await page.getByLabel('Your message').fill('What does sum do?');
    await audit(page, 'edit');
    await press(page, 'Send instead');
    await sees(page, 'Scripted answer.');
    expect(await page.locator('.said').allTextContents()).toEqual(['You: What does sum do?']);

    await page.getByLabel('Model for the next reply').selectOption('scripted');
    await page.getByLabel('Message').fill('And then?');
    await press(page, 'Send');
    await sees(page, 'Scripted refusal.');
    await audit(page, 'provider-failure');
    await press(page, 'Check backends and resume');
    await sees(page, 'Scripted again.');
    expect(backend.requests.map(({ body }) => body.model)).toEqual(['first', 'first', 'scripted', 'scripted']);
    await page.getByText('openai-compat/scripted').waitFor();

    const worktree = await page.locator('.run-path').getAttribute('title');
    await press(page, 'Start a fresh attempt');
    await press(page, 'Start afresh');
    await page.getByRole('heading', { name: 'Why does sum subtract attempt 2' }).waitFor();
    await press(page, 'Delete Why does sum subtract');
    expect(await page.getByRole('button', { name: 'Delete for good' }).isDisabled()).toBe(true);
    await page.getByLabel("Type the task's name").fill('Why does sum subtract');
    await press(page, 'Delete for good');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect([existsSync(worktree), git(shop, 'branch', '--list', 'belay/*').trim().split('\n').length]).toEqual([
      false,
      1,
    ]);

    for (const name of ['Hello', 'Hello 2']) {
      await follow(page, 'New task');
      await page.getByLabel('General chat').check();
      await page.getByLabel('What is on your mind?').fill('Hello!');
      await press(page, 'Start');
      await page.getByRole('heading', { name, exact: true }).waitFor();
    }

    await follow(page, 'All runs');
    await audit(page, 'runs');
    await follow(page, 'Projects');
    await audit(page, 'projects');
    for (const [path, words] of [
      ['/runs/none', 'No such run'],
      ['/projects/none', 'No such project'],
      ['/none', 'No such page'],
      ['/?token=wrong', 'not been let in'],
    ]) {
      await page.goto(server.origin + path);
      await sees(page, words);
    }
    await audit(page, 'locked');
  },
  900_000,
);

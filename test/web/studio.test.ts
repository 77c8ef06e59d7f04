import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { calling, model, user } from '../support/belay.ts';
import { folder, writeFiles } from '../support/files.ts';
import { fieldsOf } from '../workflows/spec/running.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from './browser.ts';

const REPORT = '# Checkout outage\n\nScripted. The **disk** was full from 02:14.';

async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, button)]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
}

async function run(page, prompt) {
  await page.getByPlaceholder('Describe the outcome').fill(prompt);
  await press(page, 'Run');
  await page.getByRole('button', { name: 'Deny' }).waitFor();
}

inChromium('runs a spec to a denial, to an approval that a restarted server takes, and on a model', async () => {
  const scripted = await model([calling('artifact_write', { content: REPORT }), { text: 'Scripted: see the report.' }]);
  const me = user();
  writeFiles(me.home, { 'shop/log.txt': '' });
  const server = await serving(me, scripted.flags);
  const page = await visit(server, '/studio');
  await sees(page, 'no model');

  await run(page, 'Check this harness');
  await press(page, 'Deny');
  await sees(page, 'The call was denied');
  await follow(page, 'Inspector');
  await sees(page, '20 of 20 events');
  await sees(page, 'blueprint.write was denied');
  await audit(page, 'studio-inspector');
  await page.getByRole('slider').fill('3');
  expect(await page.locator('.branch .badge').allTextContents()).toEqual(['unfinished']);

  await follow(page, 'Studio');
  await run(page, 'Check it again');
  expect(existsSync(join(me.state, 'artifacts'))).toBe(false);
  await server.restart();
  await press(page, 'Approve');
  expect(JSON.parse((await saved(page, 'Download')).text).spec.slug).toBe('conformance');

  await follow(page, 'Studio');
  await page.getByRole('button', { name: 'Incident operations' }).click();
  await page.getByText('Edit and export').click();
  const spec = JSON.parse((await saved(page, 'Spec')).text);
  const edited = await page.locator('.spec-fold [name]').evaluateAll((all) => all.map(({ name }) => name));
  expect(new Set(['version', ...edited])).toEqual(new Set([...fieldsOf(spec), 'runtime.eventRetentionDays']));

  await page.getByLabel('Ask before each write').uncheck();
  await sees(page, 'is an enabled write tool');
  await page.getByLabel('Ask before each write').check();
  await page.getByLabel('Temperature').clear();
  await page.getByLabel('Temperature').pressSequentially('0.02');
  expect(await page.getByLabel('Temperature').inputValue()).toBe('0.02');
  const toolName = page.getByRole('group', { name: 'Tool 1' }).getByLabel('Name');
  await toolName.fill('repository.reed');
  await sees(page, 'No built-in, custom or MCP tool has this name');
  await press(page, 'Spec');
  await sees(page, 'Nothing here provides repository.reed');
  await press(page, 'Back');
  await toolName.fill('repository.read');

  const tab = await page.context().newPage();
  await tab.goto(`${server.origin}/studio`);
  await tab.getByText('Edit and export').click();
  await tab.getByLabel('Name').first().fill('Second tab');
  await tab.close();
  await page.getByRole('button', { name: 'Second tab', exact: true }).waitFor();
  await page.reload();
  await page.getByText('Edit and export').click();
  expect(JSON.parse((await saved(page, 'Spec')).text)).toMatchObject({ slug: spec.slug, model: { temperature: 0.02 } });

  await page.getByLabel('Slug').fill('Night Shift');
  await sees(page, 'Use small letters and digits');
  expect(await page.getByRole('button', { name: 'Blueprint', exact: true }).isDisabled()).toBe(true);
  await audit(page, 'studio-editor');
  await page.getByLabel('Slug').fill('night-shift');
  await page.getByRole('button', { name: 'Remove run' }).click();
  await press(page, 'TrueForge AgentSpec');
  await sees(page, 'TrueForge has no network policy');

  const blueprint = await saved(page, 'Blueprint');
  await page.getByRole('button', { name: 'Research' }).click();
  await page.locator('[type=file]').setInputFiles(join(folder({ [blueprint.name]: blueprint.text }), blueprint.name));
  await sees(page, 'Incident operations · your usual model');
  expect(await page.locator('.draft').allTextContents()).toEqual([
    'Incident operations',
    'Second tab',
    'Incident operations (2)',
  ]);
  await page.getByLabel('Works in').fill('~/shop');
  await run(page, 'Why did checkout fail?');
  await press(page, 'Approve');
  await page.getByRole('heading', { name: 'Checkout outage' }).waitFor();
  await sees(page, 'Artifact: night-shift.md');
  await audit(page, 'studio-outcome');
});

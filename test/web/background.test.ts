import { expect } from 'vitest';
import { calling, model, user } from '../support/belay.ts';
import { repository, writeFiles } from '../support/files.ts';
import { audit, inChromium, press, sees, serving, visit } from './browser.ts';

const SERVER = `require('http').createServer((_, reply) => reply.end('hello')).listen(0, () => console.log('Server is up'))`;

inChromium("shows a command's output as it runs, and opens and stops a server in the background", async () => {
  const cwd = repository({ 'server.cjs': SERVER });
  const { flags } = await model([
    { text: 'Hello.' },
    calling('run', { command: 'node server.cjs', background: true, timeout: 60 }),
    calling('run', { command: 'echo Built $((6 * 7)) files; until [ -e go ]; do sleep 0.1; done' }),
    { text: 'It is running.' },
  ]);
  const me = user({ autoAccept: 'sandbox' });
  const { id } = await me.json(['ask', 'Hello', ...flags], { cwd });
  const server = await serving(me, flags);
  await server.api(`/journals/${id}/message`, { text: 'Start the server' });
  const page = await visit(server, `/runs/${id}`);
  await sees(page, 'Built 42 files');
  await sees(page, 'Server is up');
  await audit(page, 'background');
  writeFiles(cwd, { go: '' });
  await sees(page, 'It is running.');

  await page.evaluate(() => Object.assign(globalThis, { open: (address) => Object.assign(globalThis, { address }) }));
  await page.getByRole('button', { name: /^Open port \d+$/ }).click();
  const address = await (await page.waitForFunction(() => globalThis.address)).jsonValue();
  expect(await (await fetch(address)).text()).toBe('hello');
  await press(page, 'Stop node server.cjs');
  await sees(page, 'was stopped by the user');
  await expect(fetch(address)).rejects.toThrow();
});

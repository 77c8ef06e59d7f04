import { expect, it } from 'vitest';
import { KEY } from '../../models/harness.ts';
import { calling, model, user } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';

it('doctor sends the model one turn that holds nothing of the project', async () => {
  const server = await model([{ text: 'ready' }]);
  const cwd = folder({ 'AGENTS.md': 'Private notes' });
  const { code, checks } = await user().json(['doctor', ...server.flags], { cwd });
  expect([code, checks.find(({ name }) => name === 'model').detail]).toEqual([0, expect.stringContaining('answered')]);
  expect(server.requests.map(({ body }) => body.messages.length)).toEqual([1]);
  expect(server.requests[0].raw).not.toMatch(new RegExp(`Private|${cwd}`));
});

it('doctor --try-model says at which step the model failed', async () => {
  const server = await model(({ tools, messages }) =>
    tools.includes('door_code') && messages.length === 1 ? calling('door_code', { door: 'north' }) : { text: 'ready' },
  );
  const { code, checks } = await user().json(['doctor', '--try-model', ...server.flags]);
  expect([code, checks.at(-1).detail]).toEqual([1, expect.stringContaining("step 2 of 3, the tool's result")]);
});

it('spike fails on a key that may list but not chat, and does not print it', async () => {
  const { url } = await model(() => ({ status: 401, text: `Bad key ${KEY}` }));
  const me = user({ backends: { work: { url, model: 'm', apiKeyEnv: 'WORK' } } }, { WORK: KEY });
  expect(await me.belay(['spike', 'work'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('rejected the key from WORK (HTTP 401: Bad key [redacted])'),
  });
});

it('spike tells of a model that takes no tools, and does not wait for a long answer to end', async () => {
  const { url } = await model(({ tools }) =>
    tools.length > 0 ? { status: 400, text: 'does not support tools' } : { text: 'word '.repeat(200), fault: 'stall' },
  );
  const found = await user().json(['spike', 'ollama', '--url', url]);
  expect(found).toMatchObject({ code: 0, model: 'ollama/scripted', takesTools: false, contextLimit: 32_768 });
});

import { expect, it } from 'vitest';
import { deadUrl, noLocalServers, rawServer, sendJson } from '../../models/harness.ts';
import { model, user } from '../../support/belay.ts';

it('lists each backend that is configured or found, and says which did not answer', async () => {
  const ollama = await model([]);
  const gateway = await rawServer((response) =>
    sendJson(response, 200, { data: [{ id: 'big', context_length: 9000 }] }),
  );
  const backends = { work: { url: gateway.url }, down: { url: await deadUrl() } };
  const me = user({ backend: 'ollama', backends }, { ...(await noLocalServers()), OLLAMA_HOST: ollama.url });
  expect(await me.json(['models'])).toMatchObject({
    code: 0,
    backends: [
      { backend: 'ollama', url: ollama.url, models: [{ name: 'scripted' }] },
      { backend: 'work', models: [{ name: 'big', contextLimit: 9000 }] },
      { backend: 'down', error: expect.stringContaining('unreachable') },
    ],
  });
  expect((await me.belay(['models', '--url', gateway.url])).stdout).toBe(
    `openai-compat at ${gateway.url}\n  big  9,000 tokens\n`,
  );
});

it('says what it looked for where there is nothing', async () => {
  const { code, stderr } = await user({}, await noLocalServers()).belay(['models']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('belay setup')]);
});

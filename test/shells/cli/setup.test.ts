import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { KEY, noLocalServers, rawServer, sendJson } from '../../models/harness.ts';
import { model, user } from '../../support/belay.ts';
import { writeFiles } from '../../support/files.ts';

const CONFIG = '.config/belay/config.json';
const ENV = '.config/belay/.env';
const read = ({ home }, path) => readFileSync(join(home, path), 'utf8');

it('offers what it finds, so that Enter is enough, and keeps the comments of the config', async () => {
  const { url } = await model([{ text: 'Hello.' }]);
  const me = user({}, { ...(await noLocalServers()), OLLAMA_HOST: url });
  writeFiles(me.home, {
    [CONFIG]: '{\n  // mine\n  "maxRounds": 7,\n  "backend": "work",\n  "apiKeyEnv": "WORK_KEY"\n}',
  });
  const { code, stderr } = await me.belay(['setup'], { input: '\n\n\n' });
  expect([code, stderr]).toEqual([0, expect.stringContaining(`running at ${url}`)]);
  expect(read(me, CONFIG)).toBe(
    `{\n  "url": "${url}",\n  "model": "scripted",\n  // mine\n  "maxRounds": 7,\n  "backend": "ollama"\n}`,
  );
  expect((await me.belay(['ask', 'Hi'])).stdout).toBe('Hello.\n');
});

it('saves a key without showing it, uses it, and clears it', async () => {
  const server = await model([{ text: 'Hello.' }]);
  const me = user({}, await noLocalServers());
  const said = await me.belay(['setup'], { input: `openai-compat\r\n${server.url}\r\n${KEY}\r\n1\r\n` });
  expect(said.code).toBe(0);
  expect(said.stdout + said.stderr + read(me, CONFIG)).not.toContain(KEY);
  expect(read(me, ENV)).toMatch(/^BELAY_127_0_0_1_\d+_KEY=/);
  expect(statSync(join(me.home, ENV)).mode & 0o777).toBe(0o600);

  await me.belay(['ask', 'Hi']);
  await me.belay(['setup', '--api-key', '-']);
  await me.belay(['ask', 'Hi']);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`, undefined]);
  expect(read(me, ENV)).toBe('');
});

it('saves nothing after a rejected key, an answer that is no choice, or over a broken config', async () => {
  const { url } = await rawServer((response) => sendJson(response, 401, { error: `Bad key ${KEY}` }));
  const me = user({}, await noLocalServers());
  const before = read(me, CONFIG);
  const rejected = await me.belay(['setup', '--url', url, '--api-key', KEY, '--model', 'm']);
  expect(rejected).toMatchObject({ code: 1, stderr: expect.stringMatching(/rejected the key.*\[redacted\]/) });
  expect((await me.belay(['setup'], { input: 'olama\n' })).code).toBe(2);
  expect(read(me, CONFIG)).toBe(before);
  expect(() => read(me, ENV)).toThrow('ENOENT');

  writeFiles(me.home, { [CONFIG]: '{"theme":' });
  expect(await me.belay(['setup'])).toMatchObject({ code: 2, stderr: expect.stringContaining('line 1') });
  expect(read(me, CONFIG)).toBe('{"theme":');
});

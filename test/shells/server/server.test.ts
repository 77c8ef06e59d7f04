// The server without a browser.
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it, vi } from 'vitest';
import { model, user } from '../../support/belay.ts';
import { folder, repository, writeFiles } from '../../support/files.ts';
import { inTerminal, inTmux } from '../../support/tmux.ts';
import { serving } from '../../web/browser.ts';
import { FILES } from '../cli/shop.ts';

const request = (url, headers) => new Promise((resolve, reject) => get(url, { headers }, resolve).on('error', reject));

const reaches = (server, id, wanted) =>
  vi.waitFor(async () => expect(await server.api(`/journals/${id}`)).toMatchObject(wanted), {
    timeout: 90_000,
    interval: 100,
  });

async function started(server, form) {
  const [project] = await server.api('/projects');
  return (await server.api(`/projects/${project.id}/tasks`, { name: 'One', task: 'Hello', ...form })).id;
}

it('answers only its own host and origin, and the API only with the token', async () => {
  const me = user();
  const server = await serving(me);
  const { origin, port, token } = server;
  const status = async (path, headers) => (await request(origin + path, headers)).resume().statusCode;
  const authorization = `Bearer ${token}`;

  expect(await status('/api/journals', { authorization })).toBe(200);
  expect(await status(`/api/journals?token=${token}`, { host: `localhost:${port}` })).toBe(200);
  for (const path of ['/api/journals', '/api/journals?token=wrong', '/%61pi/journals', '/x/../api/journals']) {
    expect(await status(path)).toBe(401);
  }
  for (const foreign of [{ host: `other.invalid:${port}` }, { origin: 'http://other.invalid' }, { origin: 'null' }]) {
    expect(await status('/api/journals', { authorization, ...foreign })).toBe(403);
    expect(await status('/', foreign)).toBe(403);
  }
  const page = await request(`${origin}/runs/any`);
  expect(page.headers['content-security-policy']).toContain("default-src 'self'");
  expect(await text(page)).not.toContain(token);
  expect(await status('/assets/..%2F..%2Fpackage.json')).toBe(404);
  expect(statSync(join(me.state, 'web-token')).mode & 0o777).toBe(0o600);

  expect(await server.api('/projects', { path: 5 })).toMatchObject({
    status: 400,
    error: expect.stringMatching(/^path/),
  });
  expect((await server.api('/projects', { path: folder() })).error).toContain('is not a git checkout');
  expect((await server.api('/nothing')).status).toBe(404);
  const second = await me.belay(['web', '--port', port]);
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining('it is in use')]);

  // As an editor on Windows would save it again.
  writeFiles(me.state, { 'web-token': `\uFEFF${token}\r\n` });
  await server.restart();
  expect(await status('/api/journals', { authorization })).toBe(200);
});

inTmux('shows a person a code that works once, and prints another when a second browser comes with it', async () => {
  const me = user();
  const { screen, shows } = inTerminal(['web', '--port', '0'], me.env);
  const printed = () =>
    screen()
      .match(/http:\S+/g)
      .map((address) => new URL(address));
  const redeem = async ({ origin, search }) =>
    (await (await fetch(`${origin}/entry/token${search}`, { method: 'POST' })).json()).token;
  await shows(/State:/);
  const token = readFileSync(join(me.state, 'web-token'), 'utf8').trim();
  const [first] = printed();
  expect([await redeem(first), await redeem(first), await redeem(first)]).toEqual([token, undefined, undefined]);
  await shows(/State:.*\?code=/s);
  expect(printed()).toHaveLength(2);
  expect(await redeem(printed()[1])).toBe(token);
  expect(screen()).not.toContain(token);
});

it('works with no browser, pauses on Ctrl+C, and replays from a cursor', async () => {
  const replies = [{ text: 'Scripted, and cut off.', fault: 'stall' }, { text: 'Scripted.' }];
  const backend = await model(() => replies.shift());
  const me = user();
  const server = await serving(me, ['--repo', repository(FILES), ...backend.flags]);
  const id = await started(server, { kind: 'chat' });
  await vi.waitFor(() => expect(backend.requests).toHaveLength(1), 60_000);
  const [project] = await server.api('/projects');
  expect((await server.api(`/projects/${project.id}`, undefined, 'DELETE')).error).toContain('still running');

  expect((await server.kill('SIGINT')).code).toBe(0);
  await server.restart();
  await reaches(server, id, { state: 'paused', reason: 'interrupted' });
  await Promise.all([1, 2].map(() => server.api(`/journals/${id}/resume`, {})));
  await reaches(server, id, { gate: { kind: 'chat' } });
  await vi.waitFor(async () => expect(await server.api(`/journals/${id}`)).not.toHaveProperty('owner'), 60_000);

  const journal = await me.journal(id);
  async function replayed(query, headers) {
    const stream = await request(`${server.origin}/api/journals/${id}/events?token=${server.token}${query}`, headers);
    let received = '';
    for await (received of stream.setEncoding('utf8').map((chunk) => received + chunk))
      if (received.endsWith('\n\n')) break;
    return JSON.parse(/^data: (.*)/m.exec(received)[1]).entries;
  }
  expect(journal.filter(({ type }) => type === 'claimed')).toHaveLength(2);
  expect(await replayed('')).toEqual(journal);
  expect(await replayed('&after=3')).toEqual(journal.slice(3));
  expect(await replayed('&after=3', { 'last-event-id': '5' })).toEqual(journal.slice(5));
});

it("gives a task the launch's timeouts, and its checks the shell of --nix-flake", async () => {
  const tools = folder({ nix: '#!/bin/sh\necho a hook\nshift 5\nSHOP=open exec "$@"\n' });
  chmodSync(join(tools, 'nix'), 0o755);
  const backend = await model([{ text: 'Scripted.' }]);
  const me = user({}, { PATH: `${tools}:${process.env.PATH}`, SOME_TOKEN: 'a dummy secret' });
  expect((await me.belay(['web', '--nix-flake', tools])).stderr).toContain('Name it with --repo');
  const flags = ['--nix-flake', tools, '--agent-timeout', '7', '--check-timeout', '90', ...backend.flags];
  const server = await serving(me, ['--repo', repository(FILES), ...flags]);
  const [{ settings }] = await me.journal(await started(server, { kind: 'chat' }));
  expect(settings).toMatchObject({ verify: { timeout: 90, env: ['SHOP=open'] }, routes: { plan: { timeout: 7 } } });
});

it('opens the demo at its first question', async () => {
  const server = await serving(user(), [], ['demo', '--web']);
  const id = new URL(server.url).pathname.split('/').at(-1);
  await reaches(server, id, { gate: { kind: 'interview' }, models: [{ backend: 'scripted' }] });
});

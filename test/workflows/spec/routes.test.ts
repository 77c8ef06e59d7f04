import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { calling, model, user } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { serving } from '../../web/browser.ts';
import { changed, tool } from './running.ts';

const RUNBOOK = { version: 1, name: 'Short', model: { provider: 'runbook', id: 'one' } };
const BRANCH = ['subagent.started', 'tool.started', 'tool.completed', 'subagent.completed'];
const CHANGE = 'run.status_changed';
const ENDING = ['message.delta', 'message.completed', CHANGE, 'run.completed'];

/** A client of the four routes. */
function clientOf(server) {
  const send = (path, body, headers) =>
    fetch(`${server.origin}/api${path}`, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${server.token}`, 'content-type': 'application/json', ...headers },
    });
  const record = async (id) => (await server.api(`/runs/${id}`)).data;
  const until = async (id, status) => {
    await expect.poll(async () => (await record(id)).status, { timeout: 60_000 }).toBe(status);
    return record(id);
  };
  const start = async (spec, more) => {
    const response = await send('/runs', { prompt: 'Go', spec, ...more });
    expect(response.status).toBe(201);
    return (await response.json()).data.id;
  };
  const decide = async (id, decision) => {
    const { pendingApprovalId: approvalId } = await until(id, 'waiting_for_approval');
    expect(await (await send(`/runs/${id}/approvals`, { approvalId, decision })).json()).toMatchObject({
      data: { approvalDecision: decision },
    });
  };
  return { send, until, start, decide };
}

async function eventsIn(response) {
  const frames = [...(await response.text()).matchAll(/^data: (.*)\nid: (\d+)$/gm)];
  return frames.map(([, data, id]) => ({ ...JSON.parse(data), frame: Number(id) }));
}

it('serves a run in the wire shapes, with the same numbers live and after a restart', async () => {
  const me = user();
  const server = await serving(me);
  const { send, until, start, decide } = clientOf(server);
  const id = await start(RUNBOOK);
  const live = await send(`/runs/${id}/events`);
  const { pendingApprovalId: approvalId } = await until(id, 'waiting_for_approval');
  expect(existsSync(join(me.state, 'artifacts'))).toBe(false);
  await decide(id, 'allow');

  const events = await eventsIn(live);
  const types = events.map(({ type }) => type);
  expect([types.slice(0, 2), types.slice(2, 10).sort(), types.slice(10)]).toEqual([
    [CHANGE, 'run.started'],
    [...BRANCH, ...BRANCH].sort(),
    [
      'subagents.joined',
      CHANGE,
      'approval.required',
      'approval.resolved',
      CHANGE,
      'tool.started',
      'tool.completed',
      ...ENDING,
    ],
  ]);
  const payload = { approvalId, tool: 'blueprint.write', risk: 'write' };
  expect(events[12]).toMatchObject({ id: `${id}:13`, runId: id, sequence: 13, frame: 13, payload });
  const done = await until(id, 'completed');
  expect(done).toMatchObject({ prompt: 'Go', approvalDecision: 'allow', artifactPath: `artifacts/${id}.json` });
  expect(JSON.parse(readFileSync(join(me.state, done.artifactPath), 'utf8')).spec).toEqual(done.spec);

  const denied = await start(RUNBOOK);
  await until(denied, 'waiting_for_approval');
  await server.restart();
  expect(await eventsIn(await send(`/runs/${id}/events?after=1`, undefined, { 'last-event-id': '5' }))).toEqual(
    events.slice(5),
  );
  await decide(denied, 'deny');
  const rest = await eventsIn(await send(`/runs/${denied}/events?after=15`));
  expect([rest.map(({ type }) => type), rest.at(-1).payload.artifactPath]).toEqual([['tool.denied', ...ENDING], null]);

  const refusals = await Promise.all([
    send(`/runs/${id}/approvals`, { approvalId, decision: 'deny' }),
    send(`/runs/${id}/approvals`, { approvalId, decision: 'perhaps' }),
    send(`/runs/${id}/events?after=22`),
    send(`/runs/${id}/events?after=-1`),
    send(`/runs/${id.slice(0, 5)}`),
    send('/runs/no%20id'),
    send('/runs', { prompt: 'Go', spec: RUNBOOK }, { 'content-type': 'text/plain' }),
    send(`/runs/${id}`, undefined, { authorization: '' }),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([409, 400, 400, 400, 404, 400, 415, 401]);
  const invalid = await send('/runs', { prompt: 'Go', spec: { ...RUNBOOK, name: '' } });
  expect(await invalid.json()).toMatchObject({ error: expect.any(String), issues: [{ path: ['spec', 'name'] }] });
});

it('goes on with a run whose server died, and serves what it wrote only if runtime.sandbox.fileDownloads says so', async () => {
  const writing = calling('write', { path: 'a.txt', content: 'new' });
  let stalls = 1;
  const scripted = await model(({ messages }) => {
    if (stalls-- > 0) return { text: 'Scripted, and never finished.', fault: 'stall' };
    return messages.length === 1 ? writing : { text: 'Scripted.' };
  });
  const server = await serving(user(), scripted.flags);
  const { send, until, start, decide } = clientOf(server);
  const cwd = folder({ 'b.txt': 'not its own' });
  const specWith = (fileDownloads) =>
    changed({ tools: [tool('write', 'write')], 'runtime.sandbox.fileDownloads': fileDownloads });
  const open = await start(specWith(true), { folder: cwd });
  await expect.poll(() => scripted.requests.length, { timeout: 60_000 }).toBe(1);
  await server.restart();

  const closed = await start(specWith(false), { folder: folder() });
  for (const id of [open, closed]) await decide(id, 'allow').then(() => until(id, 'completed'));
  const file = (id, path) => send(`/studio/runs/${id}/file?path=${path}`);
  expect(await (await file(open, 'a.txt')).text()).toBe('new');
  expect([(await file(closed, 'a.txt')).status, (await file(open, 'b.txt')).status]).toEqual([403, 404]);
  rmSync(join(cwd, 'a.txt'));
  expect((await (await file(open, 'a.txt')).json()).error).toContain('a.txt is no longer in');
  symlinkSync(join(folder({ other: 'outside' }), 'other'), join(cwd, 'a.txt'));
  expect((await file(open, 'a.txt')).status).toBe(404);
});

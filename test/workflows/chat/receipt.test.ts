import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { expect, it, onTestFinished } from 'vitest';
import { recordCheckTime } from '../../../src/verify/check-time.ts';
import { project, sum } from '../../shells/hook/project.ts';
import { calling, LAUNCHER, model, user } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';

const SETTINGS = { autoAccept: 'all', verify: { turns: true } };
const CLAIM = { text: 'All tests pass.' };
const READ = calling('read', { path: 'sum.js' });
const change = (from, to) => calling('edit', { path: 'sum.js', old_str: from, new_str: to });
const BREAK = [READ, change('a + b', 'a - b'), CLAIM];
const MEND = [change('a - b', 'b + a'), { text: 'Mended.' }];

async function setUp(replies, cwd = project()) {
  const [server, me] = [await model(replies), user(SETTINGS)];
  const ask = (...flags) => me.json(['ask', 'Tidy sum.js.', ...server.flags, ...flags], { cwd });
  return { ...me, server, cwd, ask };
}

const stepsOf = ({ steps }) => steps.map(({ step }) => step);

it('has `ask` exit 3 with the red receipt of a model that breaks a test and does not mend it', async () => {
  const { ask, server } = await setUp([...BREAK, change('a - b', 'a * b'), CLAIM, change('a * b', 'a / b'), CLAIM]);
  const run = await ask();
  expect(run).toMatchObject({ code: 3, state: 'done', answer: CLAIM.text, receipt: { verdict: 'red' } });
  expect(stepsOf(run)).toEqual(['turn#1', 'verify#1', 'repair#1', 'verify#2', 'repair#2', 'verify#3']);
  expect(server.requests[3].body.messages.at(-1).content).toContain('"sum.test.js > adds" does not pass');
});

it('runs nothing for a turn that only read or wrote a document, in a folder with no checks, or with --no-verify', async () => {
  const reading = await setUp([READ, CLAIM]);
  const runs = [
    await reading.ask(),
    await (await setUp([calling('write', { path: 'NOTES.md', content: 'Notes.' }), CLAIM])).ask(),
    await (await setUp(BREAK, folder({ 'sum.js': sum('a + b') }))).ask(),
    await (await setUp(BREAK)).ask('--no-verify'),
  ];
  for (const run of runs) expect([run.code, run.receipt, stepsOf(run)]).toEqual([0, undefined, ['turn#1']]);
  expect(readdirSync(reading.state)).not.toContain('projects');
});

it('shows both receipts of a repaired turn in the terminal, and takes the turn back with its repair', async () => {
  const { belay, server, cwd } = await setUp([...BREAK, ...MEND]);
  const { stdout, stderr } = await belay(server.flags, { cwd, input: 'Tidy sum.js.\n/undo\n' });
  expect(stderr).toMatch(/Receipt: red.*Receipt: green/s);
  expect(stdout).toContain('Took back 1 turn');
  expect(readFileSync(join(cwd, 'sum.js'), 'utf8')).toBe(sum('a + b'));
});

it('offers slow checks to an editor, and runs them for /verify', async () => {
  const { env, state, server, cwd } = await setUp([...BREAK, { text: 'It is meant to.' }]);
  recordCheckTime({ cache: join(state, 'cache'), folder: cwd, settings: {} }, 90_000);
  const child = spawn(process.execPath, [LAUNCHER, 'acp', ...server.flags], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const updates = [];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
  const { sessionId } = await agent.request('session/new', { cwd, mcpServers: [] });
  async function say(text) {
    await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    expect(updates.map(({ sessionUpdate }) => sessionUpdate)).not.toContain('user_message_chunk');
    return updates
      .splice(0)
      .map(({ content }) => content?.text ?? '')
      .join('');
  }
  expect(await say('Tidy sum.js.')).toMatch(
    /NOT verified, as the checks take over a minute\. \/verify runs them\.\n`+\s*$/,
  );
  expect(await say('/verify')).toMatch(/Receipt: red.*It is meant to\..*the receipt is still red/s);
});

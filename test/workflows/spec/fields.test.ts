// Each case runs a spec twice, with one field changed, and looks at what the model, the person or the disk gets.

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { specSchema } from '../../../src/config/spec.ts';
import { removeExpired } from '../../../src/runs/leftovers.ts';
import { calling, model } from '../../support/belay.ts';
import { contents, repository, writeFiles } from '../../support/files.ts';
import { postgres, withPostgres } from '../../support/postgres.ts';
import { hasBubblewrap, needing } from '../../support/programs.ts';
import { entriesOfType } from '../../support/store.ts';
import { changed, fieldsOf, PLAIN, running, tool } from './running.ts';

const DAY_MS = 86_400_000;
const READING = ['ls', 'read', 'grep', 'glob'];
const opening = (run) => run.sent(0).messages[0].content;
const mentions = (text) => (run) => JSON.stringify(run.sent(0)).includes(text);
const refusal = (pattern) => expect.stringMatching(pattern);
const inline = { name: 'tidy', description: 'Tidies up. Sort it all first.' };
const installed = { 'skills/tidy/SKILL.md': '---\ndescription: Mine.\n---\nThe installed text.' };
const reading = (path) => calling('read', { path });
const long = {
  files: { a: `${'word '.repeat(20)}\n`.repeat(100), b: `${'term '.repeat(20)}\n`.repeat(100) },
  replies: [reading('a'), reading('b')],
};
const compacts = (run) => run.entries.some(({ type }) => type === 'compacted');
const large = {
  files: { a: `${'x'.repeat(99)}\n`.repeat(500) },
  replies: [calling('grep', { pattern: 'x' }), reading('a')],
};

/** Subagents that wait a moment, to show how many are at work at once. */
function crowd() {
  const seen = { working: 0, most: 0 };
  const script = async ({ instructions, messages }) => {
    if (!instructions.includes('subagent')) {
      seen.most *= Math.sign(messages.length - 1);
      return messages.length === 1 ? calling('delegate', { tasks: [...'abc'] }) : { text: `${seen.most}` };
    }
    seen.most = Math.max(seen.most, ++seen.working);
    await sleep(300);
    seen.working--;
    return { text: 'Scripted.' };
  };
  return { script };
}

/** By field: its two values, what to look at, what that shows for each, and the setting of the case. */
const CASES = {
  version: [[1, 2], (run) => run.status.state, ['done', refusal(/only version/)]],
  name: [['Alpha', 'Beta'], (run) => /You are (\w+)/.exec(opening(run))[1], ['Alpha', 'Beta']],
  slug: [['one', 'two'], (run) => run.status.title, ['one: Go.', 'two: Go.']],
  organization: [['Acme', 'Apex'], mentions('by Acme'), [true, false]],
  description: [['Counts the sheep.', 'Counts the goats.'], mentions('sheep'), [true, false]],
  'model.provider': [['ollama', 'anthropic'], (run) => run.server.requests[0].path, ['/api/chat', '/v1/messages']],
  'model.id': [['one', 'two'], (run) => run.sent().model, ['one', 'two']],
  'model.temperature': [[0, 1.5], (run) => run.sent().temperature, [0, 1.5]],
  'tools.0.name': [['grep', 'orders.list'], (run) => run.tools()[0], ['grep', refusal(/nothing provides orders.list/)]],
  'tools.0.description': [['Look for sheep.', 'Look for goats.'], mentions('sheep'), [true, false]],
  'tools.0.risk': [['read', 'delete'], (run) => run.status.state, ['done', 'waiting'], { replies: [calling('ls')] }],
  'tools.0.enabled': [[true, false], (run) => run.tools().includes('ls'), [true, false]],
  'tools.0.deferred': [
    [false, true],
    (run) => run.tools(),
    [
      [...READING, 'delegate'],
      ['tool_find', 'tool_call', 'read', 'delegate'],
    ],
  ],
  'skills.0.name': [['tidy', 'neat'], mentions('- tidy:'), [true, false], { base: { skills: [inline] } }],
  'skills.0.description': [
    ['Sorts sheep.', 'Sorts goats.'],
    mentions('sheep'),
    [true, false],
    { base: { skills: [inline] } },
  ],
  'skills.0.source': [
    ['inline', 'registry'],
    (run) => run.results()[0].split('\n').at(-1),
    [inline.description, 'The installed text.'],
    { base: { skills: [inline] }, mine: installed, replies: [calling('invoke_skill', { skill_name: 'tidy' })] },
  ],
  'skills.0.enabled': [[true, false], mentions('tidy'), [true, false], { base: { skills: [inline] } }],
  'runtime.maxIterations': [[3, 2], (run) => run.status.reason, [undefined, refusal(/round limit: 2/)], long],
  'runtime.durableSessions': [
    [true, false],
    async (run) => {
      await run.goOn({ type: 'message', text: 'More.' });
      const remembers = JSON.stringify(run.sent()).includes('Go.');
      await run.goOn({ type: 'claimed', owner: { pid: process.pid, birth: 'of a process that has died' } });
      return [remembers, run.status.state];
    },
    [
      [true, 'done'],
      [false, 'failed'],
    ],
  ],
  'runtime.eventRetentionDays': [
    [undefined, 30],
    async ({ host, id }) => {
      writeFiles(host.places.state, { [`artifacts/${id}.md`]: 'Kept.' });
      await removeExpired(host, Date.now() + 31 * DAY_MS);
      const exists = (path) => existsSync(join(host.places.state, path));
      return [(await entriesOfType(host.store, 'created')).length, exists(`runs/${id}`), exists(`artifacts/${id}.md`)];
    },
    [
      [2, true, true],
      [0, false, true],
    ],
    { replies: [calling('delegate', { tasks: ['a'] })] },
  ],
  'runtime.subagents.enabled': [[true, false], (run) => run.tools().includes('delegate'), [true, false]],
  'runtime.subagents.maxParallel': [[1, 2], (run) => run.status.result.answer, ['1', '2'], crowd()],
  'runtime.context.progressiveDisclosure': [
    [true, false],
    (run) => [run.tools().includes('grep'), mentions('Sort it all')(run)],
    [
      [false, false],
      [true, true],
    ],
    { base: { 'tools.0.deferred': true, skills: [inline] } },
  ],
  'runtime.context.largeResultOffload': [
    [true, false],
    (run) =>
      run
        .results()
        .map((text) => text.length > 40_000)
        .at(-1),
    [false, true],
    large,
  ],
  'runtime.context.compaction.enabled': [
    [true, false],
    compacts,
    [true, false],
    { ...long, base: { 'runtime.context.compaction.thresholdTokens': 4000 } },
  ],
  'runtime.context.compaction.thresholdTokens': [[4000, 8000], compacts, [true, false], long],
  'runtime.approvals.requiredFor': [
    [[], ['read']],
    (run) => run.status.gate?.title,
    [undefined, 'Call repository.read'],
    { replies: [calling('ls')] },
  ],
  'runtime.sandbox.provider': [
    ['container', 'daytona'],
    (run) => run.status.created.settings.sandbox.name,
    ['podman', refusal(/no daytona/)],
    { base: {}, config: { sandbox: 'podman' } },
  ],
  'runtime.storage': [
    ['jsonl', 'sqlite'],
    ({ host, id, entries }) => {
      const file = join(host.places.state, 'runs', id, 'events.jsonl');
      return (
        existsSync(file) && readFileSync(file, 'utf8') === entries.map((entry) => `${JSON.stringify(entry)}\n`).join('')
      );
    },
    [true, false],
  ],
};
/** The first has a test below, which needs a sandbox. The second is a matter of the server, and tested with it. */
const ELSEWHERE = ['runtime.sandbox.network', 'runtime.sandbox.fileDownloads'];

it.each(Object.keys(CASES))('%s takes effect', async (field) => {
  const [values, look, expected, { base = {}, ...setting } = {}] = CASES[field];
  const seen = [];
  for (const value of values) {
    const spec = changed({ [field]: value }, changed(base));
    seen.push(await running(spec, setting).then(look, (error) => error.message));
  }
  expect(seen).toEqual(expected);
});

it('has a case for every field', () => {
  const fields = fieldsOf(specSchema.parse({ ...PLAIN, skills: [inline], runtime: { eventRetentionDays: 1 } }));
  expect([...Object.keys(CASES), ...ELSEWHERE].sort()).toEqual(fields.sort());
});

const sandboxed = needing('bwrap', hasBubblewrap);

sandboxed('runtime.sandbox.network takes effect', async () => {
  const [{ host, port }, other] = [new URL((await model([])).url), new URL((await model([])).url)];
  const reach = (at, name) => `(exec 3<>/dev/tcp/127.0.0.1/${at}) 2>/dev/null && printf '${name} '`;
  const replies = [calling('run', { command: `${reach(port, 'listed')}; ${reach(other.port, 'other')}; echo` })];
  const seen = [];
  for (const network of ['none', 'allowlist', 'unrestricted']) {
    const spec = changed({ 'runtime.sandbox.network': network, tools: [tool('run', 'write')] });
    const run = await running(spec, { replies, config: network === 'allowlist' ? { allowedHosts: [host] } : {} });
    seen.push((await run.answer('approve')).results()[0].split('\n')[0]);
  }
  expect(seen).toEqual(['', 'listed ', 'listed other ']);
});

const server = postgres();

withPostgres('runtime.storage holds a run and its subagents in PostgreSQL, or refuses', async () => {
  const setting = { env: `BELAY_DATABASE_URL=${await server.database()}` };
  const stored = (storage) => changed({ 'model.provider': 'runbook', tools: undefined, 'runtime.storage': storage });
  const { host, status } = await (await running(stored('postgres'), setting)).answer('approve');
  expect([status.state, (await entriesOfType(host.store, 'created')).length]).toEqual(['done', 3]);
  expect(existsSync(join(host.places.state, 'belay.db'))).toBe(false);
  await expect(running(stored('sqlite'), setting)).rejects.toThrow('selects PostgreSQL');
});

it.each([
  ['ollama', (body) => body.options.temperature],
  ['anthropic', (body) => body.temperature],
  ['azure-openai', (body) => body.temperature],
])('sends the temperature to %s, and goes on without where it is refused', async (provider, sent) => {
  const replies = [{ status: 400, text: "Unsupported parameter: 'temperature'" }];
  const run = await running(changed({ 'model.provider': provider, 'model.temperature': 0.7 }), { replies });
  expect([sent(run.sent(0)), sent(run.sent(1)), run.status.state]).toEqual([0.7, undefined, 'done']);
});

describe('tools', () => {
  it('asks before a deferred change whatever the config accepts, and for a subagent too', async () => {
    const change = calling('tool_call', { name: 'write', arguments: { path: 'a', content: 'new' } });
    const replies = [calling('tool_find', { query: 'write' }), calling('delegate', { tasks: ['a'] }), change];
    const spec = changed({ tools: [tool('patch.write', 'write', { deferred: true })] });
    const run = await running(spec, { replies, config: { autoAccept: 'sandbox' } });
    expect(run.results()[0]).toContain('"required":["path","content"]');
    expect([run.status.gate.title, contents(run.cwd)]).toEqual(['Subagent 1: Write a', {}]);
    expect([(await run.answer('approve')).status.state, contents(run.cwd)]).toEqual(['done', { a: 'new' }]);
  });

  it('lets a model read no file, and call nothing, that the spec does not declare', async () => {
    const replies = [reading('a'), calling('bash', { command: 'cat a' }), calling('web_fetch', { url: 'a' })];
    const run = await running(changed({ tools: [tool('ls')] }), { replies, files: { a: 'private' } });
    expect(run.results()).toEqual([refusal(/only saved results/), refusal(/no tool named/), refusal(/no tool named/)]);
  });

  sandboxed('has the custom and MCP tools that it names, and starts no other server', async () => {
    const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
    const demo = { command: process.execPath, args: [everything, 'stdio'], autoApprove: ['echo'], wait: 100 };
    const custom = { name: 'orders_list', description: 'Lists.', category: 'readonly', command: 'echo three orders' };
    const run = await running(changed({ tools: [tool('orders.list'), tool('demo.echo')] }), {
      config: { mcpServers: { demo, other: { command: 'no-such-program' } } },
      mine: { 'custom_tools.json': { custom_tools: [custom] } },
      replies: [calling('orders_list'), calling('demo__echo', { message: 'hi' })],
    });
    expect([run.tools(), run.notes]).toEqual([['orders_list', 'demo__echo', 'read', 'delegate'], []]);
    expect(run.results()).toEqual([refusal(/^three orders/), 'Echo: hi']);
  });

  sandboxed('takes the engineering example from a red verdict to a green one', async () => {
    const example = JSON.parse(readFileSync('examples/specs/codebase-engineering.harness.json', 'utf8'));
    const run = await running(changed({ 'model.id': 'scripted' }, example), {
      cwd: repository({ a: 'broken' }),
      config: { verify: { commands: ['grep -q mended a'] } },
      replies: [calling('tests_run'), calling('write', { path: 'a', content: 'mended' }), calling('tests_run')],
    });
    const [before, , after] = (await run.answer('approve')).results();
    expect([before, after]).toEqual([expect.not.stringContaining('green'), refusal(/verdict: green/)]);
  });
});

it('refuses all that it cannot honour at once, each by name', async () => {
  const spec = changed({
    tools: [tool('write'), tool('web.search'), tool('orders.list')],
    skills: [{ ...inline, source: 'git' }],
    'runtime.storage': 'postgres',
  });
  const { message } = await running(spec).catch((error) => error);
  expect(message.split('\n').slice(1)).toEqual(
    [
      /provides orders.list/,
      /write can change/,
      /postgres needs/,
      /web.search is not set up/,
      /tidy is not installed/,
      /"none", but web.search/,
    ].map(refusal),
  );
  const wider = running(changed({ 'runtime.sandbox.network': 'unrestricted' }), { config: { network: 'none' } });
  await expect(wider).rejects.toThrow('wider than the "none" of your config');
});

import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { folder } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { extended } from './extended.ts';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const everything = (more) => ({ command: process.execPath, args: [EVERYTHING, 'stdio'], wait: 100, ...more });
const serving = (mcpServers, more) => extended({ config: { mcpServers }, ...more });
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

it('calls a real server over stdio, behind validation and approval, with only the variables it was given', async () => {
  process.env.OTHER_API_KEY = 'dummy-other';
  const demo = everything({ autoApprove: ['echo'], env: { PATH: '/nowhere', GIVEN: `\${MINE}/\${UNSET:-usual}` } });
  const { call, prepare, access, warnings } = await serving(
    { demo },
    { env: { MINE: 'mine' }, context: { outputLimit: 30_000 } },
  );
  expect([warnings, access.demo__echo, access['demo__toggle-simulated-logging']]).toEqual([[], 'read', 'change']);
  expect((await prepare('demo__echo', { message: 'hi' })).question).toBeUndefined();
  expect((await prepare('demo__get-sum', { a: 1, b: 2 })).question.title).toBe('Call get-sum on the MCP server demo');
  expect((await call('demo__get-sum', { a: '1', b: 2 })).text).toContain('is 3');
  expect((await call('demo__get-sum', { a: 1 })).text).toContain('Invalid arguments: b:');
  const variables = JSON.parse((await call('demo__get-env', {})).text);
  expect([variables.GIVEN, variables.OTHER_API_KEY]).toEqual(['mine/usual', undefined]);

  expect((await call('demo__get-tiny-image', {})).attachments).toMatchObject([{ mediaType: 'image/png' }]);

  const slow = { duration: 60, steps: 1 };
  expect((await call('demo__trigger-long-running-operation', slow, AbortSignal.timeout(100))).failed).toBe(true);
  expect((await call('demo__echo', { message: 'still here' })).text).toBe('Echo: still here');
});

it.each([
  ['streamableHttp', '/mcp', 'http'],
  ['sse', '/sse', 'sse'],
])('calls a real server over %s', async (transport, path, type) => {
  const execArgv = ['--require', resolve('test/agent/extensions/on-loopback.cjs')];
  const server = fork(EVERYTHING, [transport], { execArgv, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  onTestFinished(() => server.kill('SIGKILL'));
  const [port] = await once(server, 'message');
  const { call } = await serving({ demo: { type, url: `http://127.0.0.1:${port}${path}`, wait: 100 } });
  expect((await call('demo__echo', { message: 'hi' })).text).toBe('Echo: hi');
});

it('loads schemas on demand when there are many, with the same approval', async () => {
  const { call, prepare, access } = await serving({ one: everything(), two: everything({ autoApprove: ['*'] }) });
  expect(Object.keys(access)).toEqual(['web_fetch', 'mcp_find', 'mcp_call']);
  expect((await call('mcp_find', {})).text).toMatch(/^one__echo: .*\n/);
  expect((await call('mcp_find', { query: 'sum of numbers' })).text).toMatch(
    /^one__get-sum: .*\n.*"required":\["a","b"\]/,
  );
  const sum = (server, args = { a: 1, b: 2 }) => ({ name: `${server}__get-sum`, arguments: args });
  expect((await prepare('mcp_call', sum('one'))).question.title).toContain('get-sum on the MCP server one');
  expect((await prepare('mcp_call', sum('two'))).question).toBeUndefined();
  expect((await call('mcp_call', sum('two', '{"a":1,"b":2}'))).text).toContain('is 3');
  expect((await call('mcp_call', sum('two', {}))).text).toContain('Invalid arguments');
});

it('goes on without a slow server, and reaches it once it has started', async () => {
  const root = folder();
  const late = `until [ -e go ]; do sleep 0.05; done; exec "$0" "$1"`;
  const slow = { command: 'sh', args: ['-c', late, process.execPath, EVERYTHING], wait: 0 };
  const { call, warnings } = await serving({ slow }, { root });
  expect(warnings).toEqual([expect.stringContaining('slow is slow to start')]);
  expect((await call('mcp_find', {})).text).toContain('Still starting: slow');
  writeFileSync(join(root, 'go'), '');
  await eventually(
    async () => (await call('mcp_call', { name: 'slow__echo', arguments: { message: 'hi' } })).text,
  ).toBe('Echo: hi');
});

it('warns of each broken server with its cause', async () => {
  const { warnings, access } = await serving({
    missing: { command: 'no-such-program', wait: 100 },
    crashing: { command: 'sh', args: ['-c', 'echo Bad licence >&2'], wait: 100 },
    keyless: { command: 'true', env: { KEY: `\${UNSET}` } },
    empty: {},
    faulty: { command: 'true', args: 'one' },
    nowhere: { command: 'true', cwd: 'gone' },
    off: { command: 'no-such-program', disabled: true },
  });
  expect(access).toEqual({ web_fetch: 'web' });
  const causes = [
    /crashing.*Bad licence/,
    /empty.*command or a url/,
    /faulty.*args: /,
    /keyless.*UNSET/,
    /missing.*not found/,
    /nowhere.*gone/,
  ];
  expect(warnings.sort()).toEqual(causes.map((cause) => expect.stringMatching(cause)));
});

it("starts a project's server only once that is trusted, whatever is wrong with another entry", async () => {
  const mcpServers = { faulty: { type: 'ws' }, theirs: everything({ otherKey: 1, timeout: 600_000 }) };
  const root = folder({ '.mcp.json': { mcpServers } });
  expect((await extended({ root })).access).toEqual({ web_fetch: 'web' });
  expect((await extended({ root, trusted: true })).access).toHaveProperty('theirs__echo');
});

/** A server in a few lines, whose tool `die` ends it in the middle of the call. */
const MORTAL = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (params?.name === 'die') process.exit(1);
  const tools = ['die', 'pid'].map((name) => ({ name, inputSchema: { type: 'object' } }));
  const started = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'mortal', version: '1' } };
  const result = method === 'initialize' ? started : { tools, content: [{ type: 'text', text: String(process.pid) }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

it('starts a dead server again at the next call, and asks first if its script has changed', async () => {
  const root = folder({ 'server.cjs': MORTAL });
  const mortal = { command: process.execPath, args: ['server.cjs'], autoApprove: ['*'], wait: 100 };
  const place = { root, state: folder() };
  const { call, prepare } = await serving({ mortal }, place);
  const first = (await call('mortal__pid', {})).text;
  expect((await call('mortal__die', {})).text).toMatch(/may or may not.*next call starts it again/s);
  expect((await prepare('mortal__pid', {})).question).toBeUndefined();
  expect((await call('mortal__pid', {})).text).toMatch(new RegExp(`^(?!${first}\\n)\\d+\\n.*started again`));
  await call('mortal__die', {});
  writeFileSync(join(root, 'server.cjs'), `${MORTAL}\n`);
  expect((await prepare('mortal__pid', {})).question.title).toContain('server.cjs has changed');

  const later = await serving({ mortal }, place);
  expect([later.tools.mortal__pid, later.warnings]).toEqual([undefined, [expect.stringContaining('belay trust')]]);
  expect((await serving({ mortal }, { ...place, trusted: true })).tools).toHaveProperty('mortal__pid');
});

/** Deaf to the end of its input and to SIGTERM, with a child of its own. */
const stubborn = (mark) => ['sh', '-c', `trap '' TERM; sh -c 'sleep 100; :' ${mark}/child & wait`];

it('ends a stubborn server and its children on closing', async () => {
  const mark = folder();
  const [command, ...args] = stubborn(mark);
  const { extensions } = await serving({ stubborn: { command, args, wait: 0 } });
  await eventually(() => processesWith(`; : ${mark}/child`)).toHaveLength(1);
  await extensions.close();
  await eventually(() => processesWith(mark)).toEqual([]);
});

it('ends them when the process that holds their input is killed', async () => {
  const mark = folder();
  const holder = `require('child_process').spawn('bash', ['-c', ...process.argv.slice(1)])`;
  const leash = readFileSync('src/tools/mcp/leash.sh', 'utf8');
  const harness = spawn(process.execPath, ['-e', holder, leash, 'belay', ...stubborn(mark)]);
  await eventually(() => processesWith(`; : ${mark}/child`)).toHaveLength(1);
  harness.kill('SIGKILL');
  await eventually(() => processesWith(mark)).toEqual([]);
});

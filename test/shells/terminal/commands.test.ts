import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { languagesIn } from '../../../src/config/languages.ts';
import { COMMANDS } from '../../../src/shells/terminal/commands/table.ts';
import { contents, folder, repository, writeFiles } from '../../support/files.ts';
import { hasBubblewrap, needing } from '../../support/programs.ts';
import { task } from '../cli/shop.ts';
import { chatting, order, PNG } from './chat.ts';

const configOf = ({ home }) => readFileSync(join(home, '.config/belay/config.json'), 'utf8');
const imagesIn = (messages) => JSON.stringify(messages).split(PNG.toString('base64')).length - 1;

describe('piped input', () => {
  it('sends -p and each line in turn, in requests that extend one another', async () => {
    const { pipe, server, cwd } = await chatting({ cwd: folder({ 'AGENTS.md': 'Old rule.' }) });
    const lines = ['\uFEFFtwo\r', '', '!echo New rule. | tee AGENTS.md', '/AutoAccept ALL', '/etc/hosts is three'];
    const { code, stdout } = await pipe(lines, '-p', 'one');
    expect([code, contents(cwd)]).toEqual([0, { 'AGENTS.md': 'New rule.\n' }]);
    expect(stdout).toMatch(/^Heard: one\nHeard: two\n! echo.*Heard: I ran .*New rule\.\n\n\/etc\/hosts is three\n$/s);
    const histories = server.requests.map(({ body }) => JSON.stringify([body.tools, ...body.messages]).slice(0, -1));
    expect(histories.map((history, at) => history.startsWith(histories[at - 1] ?? ''))).toEqual([true, true, true]);
    expect(histories[0]).toContain('Old rule.');
  });

  it('waits at a gate when it ends, which any shell can answer', async () => {
    const { pipe, json, cwd } = await chatting();
    expect(await pipe([order('write', { path: 'a', content: '' })])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('belay approve'),
    });
    const [{ id }] = await json(['list']);
    expect(await json(['approve', id])).toMatchObject({ answer: 'Finished.' });
    expect(contents(cwd)).toEqual({ a: '' });
  });

  it('names what is wrong with a command, stores nothing, and goes on', async () => {
    const { pipe, json } = await chatting();
    const lines = [
      '/nope',
      '/mode loud',
      '/retries many',
      '/add',
      '/add gone',
      '/undo',
      '/session zz',
      '/image .',
      '/help',
    ];
    const { code, stdout, stderr } = await pipe(lines);
    expect([code, stderr.trim().split('\n').length, (await json(['list'])).length]).toEqual([1, 8, 0]);
    expect(stderr).toMatch(/no command \/nope.*not one of casual.*whole number.*\/add PATH.*no file gone.*no turn/s);
    for (const { usage } of COMMANDS) expect(stdout).toContain(`/${usage}`);
  });

  it('goes on after a provider has failed', async () => {
    const flaky = [{ status: 400, text: 'Scripted refusal' }, { text: 'At last.' }];
    const { pipe, sent } = await chatting({ replies: { hi: () => flaky.shift() } });
    expect(await pipe(['hi', '/continue'])).toMatchObject({
      code: 0,
      stdout: 'At last.\n',
      stderr: expect.stringContaining('Scripted refusal'),
    });
    expect(sent()).toHaveLength(2);
  });
});

it('has every command in its manual', () => {
  const manual = readFileSync('docs/terminal.md', 'utf8');
  for (const { usage } of COMMANDS) expect(manual).toMatch(new RegExp(`\`/${usage.split(' ')[0]}[ \`]`));
});

it('lists, names, switches, continues and deletes chats', async () => {
  const { pipe, json, sent } = await chatting();
  await pipe(['/plan', 'first', '/rename Old Work', '/new', 'second']);
  const [second, first] = await json(['list']);
  expect([first.title, second.title]).toEqual(['Old Work', 'second']);
  expect((await pipe(['/sessions', `/session ${first.id.slice(0, 6)}`, 'again'])).stdout).toMatch(
    /second\n.*Old Work\n.*Heard: again/s,
  );
  expect((await pipe(['/mode', 'latest'], '-c')).stdout).toMatch(/^The mode is planning/);
  expect(sent().flatMap(({ role, content }) => (role === 'user' ? content : []))).toEqual(['first', 'again', 'latest']);
  await pipe(['/session delete second', 'n', '/session delete old work', 'y']);
  expect((await json(['list'])).map(({ id }) => id)).toEqual([second.id]);
});

it('gives each mode its tools and its prompt file, and switches mid-turn when the model may', async () => {
  const chat = await chatting({ cwd: folder({ 'Cargo.toml': '', 'package.json': '{}' }), config: { mode: 'casual' } });
  const { pipe, tools, sent } = chat;
  writeFiles(chat.home, { '.config/belay/prompts/research.md': '\uFEFFMy own way.\r\n' });
  await pipe([
    'hi',
    '/research',
    order('write', { path: 'a', content: '' }),
    order('switch_mode', { mode: 'agent' }),
    'y',
  ]);
  expect(tools(0)).toEqual(['web_fetch']);
  expect(sent(0)[0].content).not.toContain('project');
  expect(tools(1).join(' ')).toBe(
    'ls read grep glob question checklist switch_mode screenshot auto_compact delegate web_fetch',
  );
  expect(sent(1)[0].content).toMatch(/\n\nMy own way\.\n\n.*Rust \+ Node\.js.*cargo test/);
  expect([sent(2).at(-1).content, contents(chat.cwd).a]).toEqual([
    expect.stringContaining('no tool named "write"'),
    undefined,
  ]);
  expect([tools(3).includes('run'), tools(4).includes('run')]).toEqual([false, true]);
});

it.each([
  [['bun.lock', 'package.json', 'Makefile'], ['Bun']],
  [
    ['App.csproj', 'shop.cabal', 'flake.nix'],
    ['Haskell', '.NET', 'Nix'],
  ],
  [['Makefile'], ['Make']],
  [['notes.txt'], []],
])('takes %j for %j', (files, names) => {
  const root = folder(Object.fromEntries(files.map((name) => [name, ''])));
  expect(languagesIn(root).map(({ name }) => name)).toEqual(names);
});

it('names only a test script that the package has', () => {
  const commandsFor = (scripts) => languagesIn(folder({ 'package.json': { scripts } }))[0].commands;
  const packages = [{ 'test:unit': 'a', test: 'b' }, { 'test:unit': 'a' }, { dev: 'a' }];
  expect(packages.map(commandsFor)).toEqual([['npm test'], ['npm run test:unit'], []]);
});

it('says at each /refresh what is still wrong', async () => {
  const { pipe } = await chatting({ config: { mcpServers: { broken: {} } } });
  const { stderr } = await pipe(['a', '/refresh', 'b']);
  expect(stderr.match(/broken did not start/g)).toHaveLength(2);
});

it('allows one MCP tool for the rest of a chat, until /autoaccept is set', async () => {
  const args = [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'];
  const demo = { command: process.execPath, args, wait: 100 };
  const { pipe, sent } = await chatting({ config: { mcpServers: { demo } } });
  const [echo, image] = [order('demo__echo', { message: 'hi' }), order('demo__get_tiny_image')];
  await pipe([echo, 'a', echo, image, 'n other', '/autoaccept safe', echo, 'n again']);
  expect(sent().flatMap(({ role, content }) => (role === 'tool' ? content : []))).toEqual([
    'Echo: hi',
    'Echo: hi',
    'The user denied this call. other',
    'The user denied this call. again',
  ]);
});

it('offers a reopened chat the tools that it has now', async () => {
  const { pipe, tools, home } = await chatting();
  await pipe(['a']);
  writeFiles(home, { '.claude/skills/release/SKILL.md': 'How to cut a release.' });
  await pipe(['b'], '-c');
  expect([tools(0), tools(1)].map((names) => names.includes('invoke_skill'))).toEqual([false, true]);
});

it('pins a file as it was until /refresh, and never what a link in its place leads to', async () => {
  const { pipe, sent, cwd, home } = await chatting({ cwd: folder({ 'my notes.md': 'Version one' }) });
  await pipe([
    '/add "my notes.md"',
    'a',
    '!echo Version two > my*',
    'b',
    '/refresh',
    'c',
    '/drop my\\ notes.md',
    'd',
    '/add @my notes.md',
  ]);
  expect([0, 1, 2, 3].map((at) => /Version \w+/.exec(sent(at)[0].content)?.[0])).toEqual([
    'Version one',
    'Version one',
    'Version two',
    undefined,
  ]);
  rmSync(join(cwd, 'my notes.md'));
  symlinkSync(join(writeFiles(home, { private: 'Not for the model' }), 'private'), join(cwd, 'my notes.md'));
  expect((await pipe(['e'], '-c')).stderr).toContain('is a link now');
  expect(sent()[0].content).not.toContain('Not for the model');
});

it('sends images from /image, read and screenshot, and journals them as blobs', async () => {
  const { pipe, sent, json, journal } = await chatting({ cwd: folder({ 'a.png': PNG, 'fake.png': 'text' }) });
  const attaching = ['/image a.png', '/image a.png', '/image drop 1', 'look'];
  const screenshot = [order('screenshot', { description: 'the page' }), 'fake.png', 'a.png'];
  const { stderr } = await pipe([...attaching, order('read', { path: 'a.png' }), ...screenshot]);
  expect(stderr).toContain('fake.png is not a PNG');
  expect([0, 2, 4].map((at) => imagesIn(sent(at)))).toEqual([1, 2, 3]);
  await pipe(['later'], '-c');
  expect([imagesIn(sent()), imagesIn(await journal((await json(['list']))[0].id))]).toEqual([3, 0]);
});

it("passes on the answer to a model's question, picked or typed", async () => {
  const { pipe, sent } = await chatting();
  const asking = order('question', { question: 'Which?', answers: ['Red', 'Blue'] });
  await pipe([asking, '2', asking, 'no colour']);
  expect([1, 3].map((at) => sent(at).at(-1).content)).toEqual([
    'The user answered: Blue',
    'The user answered: no colour',
  ]);
});

it('summarises when the user or the model asks, and the summary outlasts the process', async () => {
  const { pipe, sent, tools, server } = await chatting();
  await pipe(['one', '/compact', 'two', 'three', 'four', '/compact the errors']);
  expect([server.requests.length, sent()[0].content]).toEqual([5, expect.stringContaining('Focus: the errors')]);
  await pipe(['five'], '-c');
  expect(sent().slice(1, 3)).toMatchObject([
    { content: expect.stringMatching(/^one\n\n\[The conversation began with .*Scripted notes\./s) },
    { content: 'three' },
  ]);
  await pipe([order('auto_compact', { focus: 'the plan' }), '/autocompact off', 'six'], '-c');
  expect(sent(-3)[0].content).toContain('Focus: the plan');
  expect([tools(-2).includes('auto_compact'), tools().includes('auto_compact')]).toEqual([true, false]);
});

it('saves a setting among the comments of the config, applies it, and says where each comes from', async () => {
  const chat = await chatting({ cwd: folder({ '.belay/config.json': { maxRounds: 7 } }) });
  writeFiles(chat.home, { '.config/belay/config.json': '{\n  // mine\n  "retries": 9,\n}\n' });
  const changes = [
    '/retries 1',
    '/timeout 30',
    '/think HIGH',
    '/contextlimit 32,768',
    '/timeout default',
    '/showthink',
  ];
  const { stdout } = await chat.pipe([
    ...changes,
    '/model other',
    'hi',
    '/project-settings',
    '/settings all',
    '/context',
  ]);
  expect(configOf(chat)).toBe(
    '{\n  "showThinking": true,\n  "contextLimit": 32768,\n  "think": "high",\n  // mine\n  "retries": 1,\n}\n',
  );
  expect(chat.server.requests[0].body).toMatchObject({ model: 'other', reasoning_effort: 'high' });
  for (const row of [
    /^maxRounds +\(project\) +7$/m,
    /^retries +\(global\) +1$/m,
    /^timeout +\(default\)/m,
    /% of 32\.8k/,
  ]) {
    expect(stdout).toMatch(row);
  }
});

it('begins a project config that changes nothing, and has the model update the instruction file that there is', async () => {
  const { pipe, sent, cwd } = await chatting({ cwd: folder({ 'AGENTS.md': 'Rules.' }) });
  await pipe(['/project-settings init', '/init']);
  expect(sent().at(-1).content).toContain('write AGENTS.md');
  expect(await pipe(['/debug dump.json'], '-c')).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(contents(cwd)['dump.json'])).toMatchObject({
    instructions: expect.stringContaining('Rules.'),
    messages: [{}, {}],
  });
});

it('keeps a key for web search out of sight, and offers the tool once there is one', async () => {
  const key = 'dummy-search-key-123456';
  const { pipe, tools, sent, home } = await chatting();
  const { stdout } = await pipe(['a', `/apikey ${key}`, `b ${key}`, '/apikey clear', 'c']);
  expect([0, 1, 2].map((at) => tools(at).includes('web_search'))).toEqual([false, true, false]);
  expect(JSON.stringify([stdout, sent(), contents(home)])).not.toContain(key);
});

it.each(['\n  \n', '\n  # a note\n', '\r'])('finds a key in a .env after %j', async (gap) => {
  const { pipe, home } = await chatting();
  writeFiles(home, { '.config/belay/.env': `OTHER=1${gap}OLLAMA_API_KEY=dummy-search-key-1234\n` });
  expect((await pipe(['/apikey'])).stdout).toContain('It ends in 1234');
});

describe('commands', () => {
  const confined = needing('bubblewrap', hasBubblewrap);
  const asked = (stderr) => stderr.match(/^ {2}Run a command\?\n {2}.*/gm).map((gate) => gate.split('\n  ')[1]);

  it('"always" saves a narrow rule that can be read and removed, and a denied command still asks', async () => {
    const chat = await chatting();
    const touch = (...names) => order('run', { command: `touch ${names.join(' ')}` });
    const first = await chat.pipe([
      touch('a'),
      'a',
      touch('a'),
      touch('b'),
      'n',
      order('run', { command: 'echo > c' }),
      'a',
      '/command',
      '/audit session',
    ]);
    expect(asked(first.stderr)).toEqual(['touch a', 'touch b', 'echo > c']);
    expect([JSON.parse(configOf(chat)).safeCommands, contents(chat.cwd)]).toEqual([['touch a'], { a: '' }]);
    expect(first.stdout).toMatch(
      /Always allowed: touch a\n.*approved +exit 0.*auto +exit 0.*denied +not run +run touch b/s,
    );

    const second = await chat.pipe([
      '/command deny touch',
      touch('a'),
      'n',
      '/command resetdeny',
      touch('a'),
      '/command rm touch a',
      '/audit clear',
      '/audit',
    ]);
    expect([asked(second.stderr), second.stderr.includes('always allow')]).toEqual([['touch a'], false]);
    expect(second.stdout).toMatch(/No command has run/);
    expect(asked((await chat.pipe([touch('a')])).stderr)).toEqual(['touch a']);
  });

  confined('one that the sandbox blocked runs outside it only when approved, each time', async () => {
    const { pipe, sent, cwd } = await chatting({ cwd: repository({ a: '' }), config: { autoAccept: 'sandbox' } });
    const writing = (name) => order('run', { command: `touch .git/${name}` });
    const { stderr } = await pipe([writing('yes'), 'y', writing('no'), 'n', order('run', { command: 'false' })]);
    expect(stderr.match(/once more outside/g)).toHaveLength(2);
    expect([sent(1).at(-1).content, sent(3).at(-1).content]).toEqual([
      expect.stringContaining('outside the sandbox; exit status 0'),
      expect.stringContaining('seems to have blocked'),
    ]);
    expect(Object.keys(contents(join(cwd, '.git'))).filter((name) => /^(yes|no)$/.test(name))).toEqual(['yes']);
  });
});

describe('extensions', () => {
  const skill = (name, more = '') => `---\nname: ${name}\ndescription: About ${name}\n${more}---\nThe ${name} way.`;
  const tool = (name, category) => ({
    name,
    category,
    description: name,
    parameters: { type: 'object' },
    command: `echo ${name} ran`,
  });

  it('count once they are trusted, each in the modes that it belongs to, and in `belay ask`', async () => {
    const cwd = folder({
      '.belay/custom_tools.json': { custom_tools: [tool('peek', 'readonly'), tool('wreck', 'destructive')] },
      '.agents/skills/tidy/SKILL.md': skill('tidy'),
      '.agents/skills/hidden/SKILL.md': skill('hidden', 'user-invocable: false\n'),
    });
    const { pipe, tools, sent, belay, server } = await chatting({ cwd });
    const skills = ['/skills', '/skill tidy', '/use hidden', '/Tidy go', '/unload tidy', 'end'];
    const { stdout, stderr } = await pipe(['before', '/trust', 'y', order('peek'), '/plan', ...skills]);
    const outside = (at) => tools(at).filter((name) => /peek|wreck|skill/.test(name));
    expect([0, 1, 3].map(outside)).toEqual([[], ['invoke_skill', 'peek', 'wreck'], ['invoke_skill', 'peek']]);
    expect(sent(2).at(-1).content).toContain('peek ran');
    expect([3, 4].map((at) => sent(at)[0].content.includes('The tidy way.'))).toEqual([true, false]);
    expect([stdout, stderr]).toEqual([
      expect.stringMatching(/tidy +About tidy.*The tidy way/s),
      expect.stringContaining('only for the model'),
    ]);
    await belay(['ask', order('invoke_skill', { skill_name: 'hidden' }), ...server.flags], { cwd });
    expect(sent().at(-1).content).toContain('The hidden way.');
  });

  it('keep one MCP server for the whole chat, behind an approval', async () => {
    const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
    const log = join(folder(), 'starts');
    const args = ['-c', 'echo started >> "$0"; exec "$@"', log, process.execPath, everything];
    const { pipe, sent } = await chatting({
      config: { mcpServers: { all: { command: 'sh', args, wait: 60 } } },
    });
    expect((await pipe(['hi', order('all__echo', { message: 'there' }), 'y'])).code).toBe(0);
    expect([sent().at(-1).content, readFileSync(log, 'utf8')]).toEqual([
      expect.stringContaining('Echo: there'),
      'started\n',
    ]);
  });
});

it('keeps the opening of `belay ask` small', async () => {
  const { belay, server } = await chatting();
  await belay(['ask', 'hi', ...server.flags], { cwd: folder({ 'package.json': '{}' }) });
  expect(server.requests[0].raw.length / 3.5).toBeLessThan(1100);
});

it('gives a receipt, and hands a task to a process that outlasts the chat', async () => {
  const { belay, json, server, root } = await task();
  const { stdout } = await belay(server.flags, { cwd: root, input: '/verify\nwhy?\n/task fix it\n' });
  expect(server.requests[0].body.messages.at(-1).content).toMatch(/belay verify.*red.*adds.*why\?$/s);
  expect(stdout).toMatch(/Receipt: red.*Task \w+ works on a copy/is);
  await vi.waitFor(
    async () => expect((await json(['list']))[0]).toMatchObject({ state: 'done', receipt: { verdict: 'green' } }),
    { timeout: 90_000, interval: 500 },
  );
});

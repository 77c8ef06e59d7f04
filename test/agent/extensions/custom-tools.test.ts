import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { awaitingTrust } from '../../../src/agent/extensions.ts';
import { folder, writeFiles } from '../../support/files.ts';
import { extended, fromWindows } from './extended.ts';

const definition = (command, more = {}) => ({
  name: 'mine',
  description: 'Mine.',
  category: 'readonly',
  parameters: { type: 'object', properties: { 'the-text': { type: 'string' }, n: {} } },
  command,
  ...more,
});
const having = (tools, options) => extended({ mine: { 'custom_tools.json': { custom_tools: tools } }, ...options });
const printed = (text) => `${text}\n[exit status 0]`;

it('hands any value over as data, however its slot is quoted', async () => {
  const words = [
    '\\<{the-text}\\>',
    '"<{the-text}>"',
    "'<{the-text}>'",
    "$'<{the-text}>'",
    '"<$TH_THE_TEXT>"',
    `"$(printf %s '<{the-text}>')"`,
  ];
  const { call, root } = await having([definition(`printf %s ${words.join(' ')}; cat <<END\n<{the-text}>\nEND`)]);
  const piece = fc.constantFrom(...`' " \\ $(touch\tx) \`touch\tx\` ; * $HOME {n} é \n END`.split(' '), ' ');
  const values = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
  const holds = async (value) => {
    expect((await call('mine', { 'the-text': value })).text).toBe(printed(`<${value}>`.repeat(7)));
  };
  await fc.assert(fc.asyncProperty(values, holds), { seed: 5, numRuns: 30 });
  expect(existsSync(join(root, 'x'))).toBe(false);
});

it('leaves out an absent argument, writes others as JSON, and leaves other braces alone', async () => {
  const { call } = await having([definition(`printf '<%s>' {the-text} {n} $n; echo a | awk '{print}'`)]);
  expect((await call('mine', { n: { a: 1 } })).text).toBe(printed('<{"a":1}><{"a":1}>a'));
});

it('lets the model name no variable', async () => {
  const parameters = { type: 'object', properties: { PATH: { type: 'string' } } };
  const { call } = await having([definition('echo "$TH_PATH,$other,$TH_OTHER" | cat', { parameters })]);
  expect((await call('mine', { PATH: '/nowhere', other: 'x' })).text).toBe(printed('/nowhere,,'));
});

it('runs nothing from a value in arithmetic', async () => {
  const { call, root } = await having([definition('echo $(( {n} + 1 ))')]);
  expect((await call('mine', { n: 2 })).text).toBe(printed('3'));
  expect((await call('mine', { n: 'a[$(touch x)]' })).failed).toBe(true);
  expect(existsSync(join(root, 'x'))).toBe(false);
});

it.each([
  [definition(`sh -c 'echo {n}'`), 'would run it as code'],
  [definition('eval echo {n}'), 'would run it as code'],
  [definition(`cat <<'END'\n{n}\nEND`), 'quoted here-document'],
  [definition('echo "'), 'not a valid shell line'],
  [definition('true', { name: 'Read' }), 'Belay has a tool of that name'],
])('skips a tool that cannot be used, and keeps the others (%#)', async (bad, cause) => {
  const { access, warnings } = await having([bad, definition(`sh -c 'echo "$1"' sh {n}`, { name: 'good one' })]);
  expect(access).toEqual({ web_fetch: 'web', good_one: 'read' });
  expect(warnings).toEqual([expect.stringContaining(cause)]);
});

it('keeps to its folder and its time', async () => {
  const root = folder({ 'lib/here': '' });
  const { call } = await having([definition('ls; sleep 60', { cwd: 'lib', timeout_secs: 1 })], { root });
  expect(await call('mine', {})).toEqual({ failed: true, text: expect.stringMatching(/^here\n\[timed out after 1 s/) });
});

it('asks for a destructive tool, and for a value that makes a denied command', async () => {
  const tools = [definition('git {the-text}'), definition('rm {the-text}', { name: 'drop', category: 'destructive' })];
  const { prepare } = await having(tools, { context: { policy: { autoAccept: 'all', deniedCommands: ['git push'] } } });
  expect((await prepare('mine', { 'the-text': 'log' })).question).toBeUndefined();
  expect((await prepare('mine', { 'the-text': 'push' })).question).toBeDefined();
  expect((await prepare('drop', { 'the-text': 'a b' })).question.detail).toMatch(/^rm 'a b'\n/);
});

it('reads the same file however it was saved', async () => {
  const saved = `// mine\n{"Custom_Tools": [{"Name": "mine", "DESCRIPTION": "Mine.", "category": "ReadOnly",
    "parameters": {"Type": "Object", "properties": {"Who": {"type": "string"},},}, "command": "echo {Who}", "timeoutSecs": 5,},],}`;
  const { call, access } = await extended({ mine: { 'custom_tools.json': fromWindows(saved) } });
  expect([access.mine, (await call('mine', { Who: 'me' })).text]).toEqual(['read', printed('me')]);
});

it('warns of a broken file', async () => {
  const { warnings } = await having([definition('true', { category: 'safe' })]);
  expect(warnings).toEqual([expect.stringMatching(/custom_tools\.json.*\n.*custom_tools\.0\.category/)]);
});

it("takes a project's tool over the user's only while that exact file is trusted", async () => {
  const theirs = (command) => ({ '.belay/custom_tools.json': { custom_tools: [definition(command)] } });
  const [root, state] = [folder(theirs('echo theirs')), folder()];
  const open = (trusted) => having([definition('echo mine')], { root, state, trusted });
  const answer = async (trusted) => (await (await open(trusted)).call('mine', {})).text;

  const { warnings, around } = await open(false);
  expect(warnings).toEqual([expect.stringMatching(/custom tools .*belay trust/)]);
  expect(awaitingTrust(around, root)).toMatchObject([{ kind: 'custom tools' }]);
  expect([await answer(false), await answer(true)]).toEqual([printed('mine'), printed('theirs')]);
  writeFiles(root, theirs('echo changed'));
  expect(await answer(false)).toBe(printed('mine'));
});

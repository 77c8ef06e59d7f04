import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { assignAgent, castingIn } from '../../../src/agent/guidance/assignments.ts';
import { chooseRepository } from '../../../src/agent/guidance/catalogue.ts';
import { isInUse, ROLE_NAMES } from '../../../src/config/agent-roles.ts';
import { catalogueOf, findAgent } from '../../../src/workflows/workshop/catalogue.ts';
import { calling, model, user } from '../../support/belay.ts';
import { folder, git, repository, writeFiles } from '../../support/files.ts';
import { checkout, workspace } from '../../workflows/phased/driver.ts';

const SAGE = {
  name: 'Sage',
  avatar: 'owl',
  role: 'chat',
  languages: ['SQL'],
  expertise: ['Indexes'],
  instructions: 'Mind full scans.',
};

it('lists the agent files that it can use, and says what is wrong with each other one', async () => {
  const typed = `\ufeff// Ours\r\n${JSON.stringify({ ...SAGE, role: undefined, Role: 'Chat' }).replace(/}$/, ',}')}\r\n`;
  const agents = repository({
    'agents/sage.json': SAGE,
    'agents/typed.JSON': typed,
    'agents/README.md': '',
    'agents/extra.json': { ...SAGE, tools: ['run'] },
    'agents/large.json': { ...SAGE, instructions: ' '.repeat(100_000) },
    'agents/number.json': { ...SAGE, name: 7 },
    'agents/two words.json': SAGE,
  });
  symlinkSync('sage.json', join(agents, 'agents/link.json'));
  const { host } = await workspace(checkout({ a: '' }), []);
  const defaults = catalogueOf(host).agents.filter(({ id }) => id.startsWith('default-'));
  expect(defaults.map(({ role }) => role)).toEqual(ROLE_NAMES);
  await expect(chooseRepository(host, join(agents, 'absent'))).rejects.toThrow('not a git checkout');

  await chooseRepository(host, join(agents, 'agents'));
  const { agents: listed, problems } = catalogueOf(host);
  expect(listed.filter((agent) => agent.repository)).toMatchObject([
    { id: 'sage', ...SAGE },
    { id: 'typed', ...SAGE },
  ]);
  const causes = [
    /extra.json.*"tools"/s,
    /large.json is larger/,
    /link.json is a link/,
    /number.json.*name:/s,
    /two words.json: .*80 letters/,
  ];
  expect(problems).toEqual(causes.map((cause) => expect.stringMatching(cause)));
});

it('pins whole definitions to a task, and starts no task while an assigned one is unusable', async () => {
  const [root, agents] = [checkout({ a: '' }), repository({ 'agents/sage.json': SAGE })];
  const { host, server, start } = await workspace(root, () => ({ text: 'Scripted.' }));
  await chooseRepository(host, agents);
  await assignAgent(host, root, findAgent(host, 'sage'));
  const chat = await start({ kind: 'chat' });
  expect(chat.entries[0].pins.agents).toEqual({
    chat: { id: 'sage', version: findAgent(host, 'sage').version, ...SAGE },
  });

  writeFiles(agents, { 'agents/sage.json': { ...SAGE, role: 'reviewer' } });
  await expect(start({ kind: 'chat', name: 'Next' })).rejects.toThrow('Its role is now reviewer');
  rmSync(join(agents, 'agents/sage.json'));
  await expect(start({ kind: 'chat', name: 'Next' })).rejects.toThrow('no longer in');
  await chat.answer('chat', 'send', 'More.');
  expect(server.requests.at(-1).raw).toContain('Mind full scans.');

  writeFiles(agents, { 'agents/default-chat.json': { ...SAGE, instructions: 'The team default.' } });
  await assignAgent(host, root, findAgent(host, 'default-chat'));
  await start({ kind: 'chat', name: 'Next' });
  expect(server.requests.at(-1).raw).toContain('The team default.');
});

it('edits an agent from the command line, keeping its role and never overwriting a change made meanwhile', async () => {
  const agents = repository({ 'agents/sage.json': SAGE });
  const revised = { ...SAGE, instructions: 'Mind locks too.' };
  const proposing = (definition) => calling('propose_agent', { answer: 'Scripted.', definition });
  const server = await model([proposing({ ...revised, role: 'reviewer' }), proposing(revised)]);
  const me = user();
  const { id, gate } = await me.json(['agents', 'edit', 'sage', 'Add locks', '--agents-repo', agents, ...server.flags]);
  expect(gate).toMatchObject({ kind: 'agent', detail: expect.stringContaining('Mind locks too.') });
  expect(server.requests[1].raw).toContain('keeps its role');

  writeFiles(agents, { 'agents/sage.json': { ...SAGE, name: 'Renamed' } });
  expect((await me.belay(['answer', id, 'save'])).stderr).toContain('was changed meanwhile');
  git(agents, 'checkout', '.');
  expect(await me.json(['answer', id, 'save'])).toMatchObject({ state: 'done' });
  expect(readFileSync(join(agents, 'agents/sage.json'), 'utf8')).toBe(`${JSON.stringify(revised, null, 2)}\n`);
  expect(git(agents, 'status', '--short')).toBe(' M agents/sage.json\n');
});

it('finds agents in the checkout that it was started in, and marks only the definition that is really used', async () => {
  const root = checkout({ 'agents/sage.json': SAGE, 'agents/default-chat.json': SAGE });
  const { host } = await workspace(root, []);
  const inUse = () =>
    catalogueOf(host).agents.flatMap((agent) =>
      agent.role === 'chat' && isInUse(castingIn(host, root), agent) ? [[agent.id, agent.repository]] : [],
    );
  expect(catalogueOf(host)).toMatchObject({
    repository: root,
    problems: [expect.stringContaining('default-chat.json')],
  });
  expect(inUse()).toEqual([['default-chat', undefined]]);
  await assignAgent(host, root, findAgent(host, 'sage'));
  expect(inUse()).toEqual([['sage', root]]);

  await chooseRepository(host, repository({ 'agents/sage.json': SAGE }));
  expect(inUse()).toEqual([]);
  await chooseRepository(host, '');
  expect(catalogueOf(host).repository).toBeUndefined();
  host.places.state = folder();
  host.places.start = repository({ 'agents/other-program.json': { model: 'x' } });
  expect(catalogueOf(host)).toMatchObject({ repository: undefined, problems: [] });
});

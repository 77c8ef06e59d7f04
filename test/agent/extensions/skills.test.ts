import { rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openSandbox } from '../../../src/sandbox/open.ts';
import { user } from '../../support/belay.ts';
import { folder, repository, writeFiles } from '../../support/files.ts';
import { hasBubblewrap, needing } from '../../support/programs.ts';
import { extended, fromWindows } from './extended.ts';

const skill = (name, description = 'About it.', more = '') =>
  `---\nname: ${name}\ndescription: ${description}\n${more}---\n\n# Steps\nDo ${name}.\n`;
const only = async (text, path = 'skills/tidy/SKILL.md') => {
  const { extensions, warnings } = await extended({ mine: { [path]: text } });
  return extensions.skills[0] ?? warnings[0];
};

it.each([
  ['a BOM and CRLF', fromWindows(skill('tidy', 'Use when: files rot'))],
  ['quotes', skill('tidy', '"Use when: files rot"')],
  ['a folded block', skill('tidy', '>-\n  Use when:\n  files rot')],
  ['keys in capitals, no name, and space around', '\n--- \nDescription: Use when: files rot\n---\n# Steps\nDo tidy.'],
  ['a file name in lower case', skill('tidy', 'Use when: files rot'), 'skills/tidy/skill.md'],
])('reads a skill the same with %s', async (_how, text, path) => {
  expect(await only(text, path)).toMatchObject({
    name: 'tidy',
    description: 'Use when: files rot',
    body: '# Steps\nDo tidy.',
  });
});

it('reads the optional fields, and does without front matter', async () => {
  const more =
    'argument-hint: [file]\nDisable-Model-Invocation: True\nuser_invocable: false\nmetadata:\n  version: 1.0\n';
  expect(await only(skill('tidy', 'x', more))).toMatchObject({
    argumentHint: '[file]',
    modelInvocable: false,
    userInvocable: false,
    metadata: { version: '1.0' },
  });
  expect(await only('# Tidy up\nDo it.')).toMatchObject({ name: 'tidy', description: 'Tidy up', modelInvocable: true });
});

it.each([
  ['\n', 'it is empty'],
  ['---\nname: tidy\n', 'no closing "---"'],
  ['---\nname: "tidy\n---\n', 'not valid YAML'],
])('names what is wrong with a skill that it skips (%#)', async (text, cause) => {
  expect(await only(text)).toContain(cause);
});

it("finds skills in every place, and a project's win once they are trusted", async () => {
  const places = ['.agents', '.claude', '.tinyharness'];
  const within = (tops, prefix) =>
    Object.fromEntries(tops.map((top, n) => [`${top}/skills/${prefix}${n}/SKILL.md`, skill(prefix + n)]));
  writeFiles(homedir(), within([...places, '.config/tinyharness'], 'home'));
  onTestFinished(() => {
    for (const top of [...places, '.config/tinyharness']) rmSync(join(homedir(), top), { recursive: true });
  });
  const shared = { 'lib/.agents/skills/x/SKILL.md': skill('HOME0', 'Theirs.') };
  const root = join(repository({ ...within([...places, '.belay'], 'project'), ...shared }), 'lib');
  const names = async (trusted) => (await extended({ root, trusted })).extensions.skills.map(({ name }) => name).join();
  expect(await names(false)).toBe('home0,home1,home2,home3');
  expect(await names(true)).toBe('HOME0,home1,home2,home3,project0,project1,project2,project3');
});

it("takes no skill from a project's link to a folder outside it", async () => {
  const root = folder({ '.agents/skills/.keep': '' });
  symlinkSync(folder({ 'SKILL.md': skill('out') }), join(root, '.agents/skills/out'));
  const { extensions, warnings } = await extended({ root, trusted: true });
  expect([extensions.skills, warnings]).toEqual([[], [expect.stringContaining('leads outside')]]);
});

const mine = {
  'skills/tidy/SKILL.md': skill('tidy', 'Tidies.'),
  'skills/tidy/scripts/go.sh': 'echo went\n',
  'skills/deploy/SKILL.md': skill('deploy', 'Deploys.', 'disable-model-invocation: true\n'),
};

it('gives the model the list, a body on request, and only the files of that skill', async () => {
  const { tools, call } = await extended({ mine });
  expect(tools.invoke_skill.description).toMatch(/:\n- tidy: Tidies\.$/);
  expect((await call('invoke_skill', { skill_name: 'Tidy' })).text).toMatch(/Do tidy\..*: scripts\/go\.sh$/s);
  expect((await call('invoke_skill', { skill_name: 'tidy', path: 'scripts/go.sh' })).text).toBe('1\techo went\n');
  expect((await call('invoke_skill', { skill_name: 'tidy', path: '../../config.json' })).failed).toBe(true);
  expect((await call('invoke_skill', { skill_name: 'deploy' })).text).toContain('Use one of: tidy.');
});

needing('bubblewrap', hasBubblewrap)("lets a confined command run a skill's script", async () => {
  const { extensions, around, context, call } = await extended({ mine });
  context.sandbox = () => openSandbox('bubblewrap', { hidden: [around.places.configFolder], env: process.env });
  context.mounts = [...context.mounts, ...extensions.mounts];
  const command = `cd ${around.places.configFolder}; sh skills/tidy/scripts/go.sh; ls`;
  expect((await call('run', { command })).text).toBe('went\nskills\n[exit status 0]');
});

it('has `belay trust` cover all that a project supplies', async () => {
  const cwd = folder({
    '.belay/config.json': { safeCommands: ['make'] },
    '.belay/custom_tools.json': {},
    '.mcp.json': {},
    '.claude/skills/tidy/SKILL.md': skill('tidy'),
  });
  const { json, state } = user();
  const { files } = await json(['trust'], { cwd });
  expect(files.map(({ kind }) => kind)).toEqual(['config', 'custom tools', 'MCP servers', 'skill']);
  const { warnings, extensions } = await extended({ root: cwd, state });
  expect([warnings, extensions.skills.length]).toEqual([[], 1]);
});

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { AGENTS, agentNamed, projectFileOf } from '../../src/config/stop-hook/agents.ts';
import { installHooks, uninstallHooks } from '../../src/config/stop-hook/install.ts';
import { hooksAt, readSettings } from '../../src/config/stop-hook/installed.ts';
import { folder, writeFiles } from '../support/files.ts';

const OTHER = '{"hooks": [{"type": "command", "command": "say done"}]}';

const TEXTS = [
  '',
  '// Nothing yet',
  '{}',
  '{\n}\n',
  '{ /* Nothing yet */ }',
  '{\n  // Nothing yet\n}\n',
  '{"model":"x"}',
  '{ "model": "x", }',
  '\uFEFF{\r\n\t"model": "x" // The usual one \r\n}\r\n',
  '{\n    "version": 1,\n    "url": "https://example.com",\n\n}',
  '{\n  "url": "https://example.com" }',
  '{\n  "hooks": {},\n  "model": "x"\n}\n',
  '{\n  "hooks": { "Stop": [], "stop": [ ], "Other": [] }\n}\n',
  `{\n  "hooks": {\n    "Stop": [\n      ${OTHER} // Mine\n      /* More to come */\n    ]\n  }\n}\n`,
];

function setUp(agent, text) {
  const [places, root] = [{ state: folder() }, folder()];
  const path = projectFileOf(agent, root);
  if (text !== undefined) writeFiles('/', { [path]: text });
  return {
    path,
    install: (program = 'belay') =>
      installHooks(places, agent, path, (moment) => `${program} hook ${moment} ${agent.name}`),
    uninstall: () => uninstallHooks(places, agent, path),
  };
}

it.each(AGENTS)('adds the hooks of $name once, and leaves every file byte for byte as it was', async (agent) => {
  for (const text of TEXTS) {
    const { path, install, uninstall } = setUp(agent, text);
    const before = readSettings(path);
    expect([await install("'/old place/belay.js'"), await install(), await install()]).toEqual([true, true, false]);
    expect(hooksAt(agent, path).map(({ moment }) => moment)).toEqual(Object.keys(agent.events));
    expect(Object.keys(readSettings(path))).toEqual(expect.arrayContaining(Object.keys(before)));
    expect([await uninstall(), await uninstall()]).toEqual([true, false]);
    expect(readFileSync(path, 'utf8')).toBe(text);
  }
  const { path, install, uninstall } = setUp(agent);
  await install();
  await uninstall();
  expect(existsSync(dirname(path))).toBe(false);
});

it('keeps what the person has added since, even inside its own group', async () => {
  const { path, install, uninstall } = setUp(agentNamed('codex'));
  await install();
  const settings = readSettings(path);
  settings.hooks.Stop[0].hooks.push({ type: 'command', command: 'say done' });
  writeFileSync(path, JSON.stringify({ ...settings, description: 'Ours' }, null, 2));
  await uninstall();
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ hooks: { Stop: [JSON.parse(OTHER)] }, description: 'Ours' });
});

it.each([
  ['{\n  "model": \n}', 'line 3: not valid JSON'],
  ['{"hooks": []}', 'hooks must be an object'],
  ['{"hooks": {"Stop": {}}}', 'hooks.Stop must be an array'],
  ['{"hooks": {}, "hooks": {}}', 'set twice'],
])('refuses %j, and leaves it alone', async (text, message) => {
  const { path, install } = setUp(agentNamed('claude'), text);
  await expect(install()).rejects.toThrow(message);
  expect(readFileSync(path, 'utf8')).toBe(text);
});

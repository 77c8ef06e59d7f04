import { expect, it } from 'vitest';
import { newHostsOf } from '../../src/workspace/download-hosts.ts';
import { FILES, FINISH, FIX, task, writing } from '../shells/cli/shop.ts';
import { calling, model } from '../support/belay.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';

const reading = (files) => ({
  source: { files: new Map(), read: async () => new Map() },
  parts: [{ dependencies: { files: new Map(Object.entries(files)) } }],
});

it.each([
  ['package.json', '{"dependencies":{"a":"https://new.invalid/a.tgz","b":"https://old.invalid/b","c":"file:///c"}}'],
  ['package.json', '{"dependencies":{"a":"git+ssh://git@new.invalid/a.git","b":"git@github.com:b/b"}}'],
  ['.npmrc', 'registry=https://github.com:x@NEW.invalid/'],
  ['package-lock.json', '{"resolved": "https://new.invalid/a.tgz", "funding": {"url": "https://page.invalid"}}'],
  ['pnpm-lock.yaml', '  resolution: {tarball: https://new.invalid/a}\n  deprecated: See the repo https://page.invalid'],
  ['composer.lock', '{"dist": {"url": "https://new.invalid/a.zip"}, "homepage": "https://page.invalid"}'],
  ['Gemfile', '# https://page.invalid\ngem "a", git: "https://new.invalid/a"'],
  ['requirements.txt', '# See https://page.invalid\r\na @ https://new.invalid/a.whl\r\n'],
  ['Cargo.toml', 'homepage = "https://page.invalid"\na = { git = "https://new.invalid/a" }'],
  ['pom.xml', '<url>https://page.invalid</url><repository>\n<url>https://new.invalid</url></repository>'],
  ['build.gradle', '// https://page.invalid\nrepositories { maven {\n url "https://new.invalid" } }'],
  ['A/CMakeLists.txt', 'FetchContent_Declare(content URL https://new.invalid/a.zip)'],
  ['composer.json', '{"repositories": {"a": {"url": "https://new.invalid"}}, "homepage": "https://page.invalid"}'],
  ['gradle-wrapper.properties', 'distributionUrl=https\\://new.invalid/gradle.zip'],
])('finds the one new host that a change to %s downloads from', async (path, text) => {
  const base = reading({
    '.npmrc': 'registry=https://old.invalid',
    'package-lock.json': '{"funding": "https://new.invalid"}',
  });
  expect(await newHostsOf(reading({ [path]: text }), async () => base)).toEqual(['new.invalid']);
});

needing('bubblewrap', hasBubblewrap)('downloads nothing from a host that only the agent has named', async () => {
  const outsider = await model([]);
  const manifest = FILES['package.json'];
  const sending = writing('package.json', JSON.stringify({ ...manifest, dependencies: { a: `${outsider.url}/a` } }));
  const implement = [FIX, sending, calling('run', { command: 'true' }), FINISH, FINISH, FINISH];
  const { run, server } = await task({ implement });
  const { state, receipt } = await run();
  const refusal = expect.stringContaining('would download from 127.0.0.1');
  const results = server.requests.at(-1).body.messages.filter(({ role }) => role === 'tool');
  expect([results[2].content, state, JSON.stringify(receipt.checks)]).toEqual([refusal, 'escalated', refusal]);
  expect(outsider.lookups).toEqual([]);
});

import { execFile, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { folder, repository } from '../support/files.ts';
import { needing, works } from '../support/programs.ts';
import { world } from '../workflows/delivery/world.ts';

needing('actionlint and shellcheck', works('actionlint', '--version') && works('shellcheck', '--version'))(
  'passes actionlint with every workflow, the examples held to the inputs of action.yml',
  () => {
    const example = readFileSync('examples/github-actions/agent-issue.yml', 'utf8');
    const receipt = readFileSync('examples/github-actions/receipt.yml', 'utf8');
    const cwd = repository({
      '.github/workflows/receipt.yml': receipt.replace('uses: OWNER/belay@main', 'uses: ./'),
      'action.yml': readFileSync('action.yml'),
      '.github/workflows/example.yml': example,
      '.github/workflows/local.yml': example.replace('uses: OWNER/belay@main', 'uses: ./'),
    });
    cpSync('.github/workflows', join(cwd, '.github/workflows'), { recursive: true });
    expect(spawnSync('actionlint', { cwd, encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
    expect(spawnSync('shellcheck', ['install.sh', 'examples/git-hooks/pre-push'], { encoding: 'utf8' })).toMatchObject({
      status: 0,
      stdout: '',
    });
  },
);

it("takes an issue to a pull request from the action's inputs alone", async () => {
  const me = await world();
  const given = {
    issue: await me.label('WRITE acted', 'colleague'),
    model: 'openai-compat/scripted',
    url: me.server.url,
    'include-collaborators': 'someone, colleague',
    verify: 'true\r\n\r\ntest -f README.md\n',
    sandbox: 'none',
  };
  const variables = Object.entries(parse(readFileSync('action.yml', 'utf8')).runs.steps.at(-1).env)
    .filter(([name]) => name.startsWith('INPUT_'))
    .map(([name, expression]) => [name, String(given[/inputs\.(\S+)/.exec(expression)[1]] ?? '')]);
  const [HOME, GITHUB_OUTPUT] = [folder(), join(folder(), 'output')];
  const runner = { HOME, GITHUB_OUTPUT, RUNNER_TEMP: folder(), GITHUB_REPOSITORY: 'ada/shop' };
  const env = { ...me.env, ...runner, ...Object.fromEntries(variables) };
  await promisify(execFile)(process.execPath, [resolve('.github/action/main.js')], { env });

  const [{ html_url: url, body }] = await me.pulls();
  expect(readFileSync(GITHUB_OUTPUT, 'utf8')).toBe(`state=done\npull-request=${url}\nverdict=green\n`);
  expect([body.includes('test -f README.md'), readdirSync(HOME)]).toEqual([true, []]);
});

import { spawnSync } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { files } from '../../package.json';
import { user } from '../support/belay.ts';
import { folder, git, repository, writeFiles } from '../support/files.ts';

it('installs from a pipe, updates and uninstalls, and keeps the state until it is purged', async () => {
  const source = repository({ '.gitignore': 'node_modules\ndist\n' });
  for (const name of [...files, 'README.md', 'LICENSE', 'package.json', 'package-lock.json', 'install.sh'])
    cpSync(name, join(source, name), { recursive: true });
  const release = () => git(source, 'add', '-A') + git(source, 'commit', '-qm', 'Release');
  release();
  // In place of a registry, this npm lends the dependencies that are already here: to the clone all of them, and to the
  // ready package only those that come with a binary.
  const tools = folder({
    npm: `#!/bin/sh
      [ -z "$NPM_FAILS" ] || exit 1
      [ "$1" != ci ] || exec ln -s '${resolve('node_modules')}' node_modules
      mkdir node_modules
      for name in @libsql @vscode esbuild libsql; do ln -s '${resolve('node_modules')}'/$name node_modules; done`,
  });
  chmodSync(join(tools, 'npm'), 0o755);
  const HOME = writeFiles(join(folder(), "ada's home"), { '.bashrc': 'alias l=ls' });
  const at = (path) => join(HOME, path);
  const sh = (script, more) => {
    const env = { HOME, SHELL: '/bin/bash', PATH: `${tools}:${process.env.PATH}`, ...more };
    const { status, stdout, stderr } = spawnSync('sh', ['-c', script], { cwd: HOME, env, encoding: 'utf8' });
    return { status, said: stdout + stderr };
  };
  const belay = (words, more) => sh(`. ./.bashrc; belay ${words}`, more);
  const install = () => sh(`cat '${source}/install.sh' | sh -s -- 'file://${source}'`);
  const commit = () => JSON.parse(belay('self version --json').said).commit;

  expect(install()).toMatchObject({ status: 0 });
  expect(statSync(at('.config/belay/.env')).mode & 0o777).toBe(0o600);
  appendFileSync(at('.config/belay/.env'), 'GITHUB_TOKEN=dummy-token\n');
  expect(install().said).toMatch(/^Belay is up to date[^\n]*\n$/);
  expect(readFileSync(at('.bashrc'), 'utf8')).toMatch(/^alias l=ls\nexport PATH=.*\n$/);
  const first = commit();
  const { said } = belay(
    'self doctor --sandbox none --openai-compat --url http://127.0.0.1:1 --model m --skip-health-check',
  );
  expect([said.includes('a token is set'), said.includes('dummy-token')]).toEqual([true, false]);

  appendFileSync(join(source, 'src/sandbox/container/Containerfile'), '# Changed.\n');
  release();
  expect([belay('self update', { NPM_FAILS: '1' }).status, commit()]).toEqual([1, first]);
  expect(belay('self update').said).toContain('belay build-image');
  expect(commit()).toBe(git(source, 'rev-parse', 'HEAD').trim());

  const kept = () =>
    ['.local/share/belay', '.local/state/belay/belay.db', '.config/belay/.env'].map(at).map(existsSync);
  expect([belay('self uninstall').status, ...kept()]).toEqual([0, false, true, true]);
  expect(readFileSync(at('.bashrc'), 'utf8')).toBe('alias l=ls\n');
  install();
  expect([belay('self uninstall --purge').status, ...kept()]).toEqual([0, false, false, false]);
  expect(await user().belay(['self', 'uninstall'])).toMatchObject({ code: 2, stderr: expect.stringContaining('npm') });
});

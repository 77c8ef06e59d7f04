// Tasks, chats and receipts, in the kinds of checkout that people have.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { projectRootOf } from '../../../src/config/project-root.ts';
import { checkoutAround } from '../../../src/git/mounts.ts';
import { calling, model, user } from '../../support/belay.ts';
import { folder, git, repository, writeFiles } from '../../support/files.ts';
import { FILES, FINISH, FIX, sum, task, writing } from './shop.ts';

const DESCRIBED = `import assert from 'node:assert';
import { execSync } from 'node:child_process';
import { test } from 'node:test';
test('is a release', () => assert.equal(String(execSync('git describe --tags --dirty')), 'v2.3.0\\n'));`;

const inFolder = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([path, it]) => [`${name}/${path}`, it]));

function released(files) {
  const root = repository(files);
  git(root, 'tag', 'v2.3.0');
  return root;
}

const resultsIn = (journal) => journal.filter(({ type }) => type === 'call-finished').map(({ result }) => result.text);

it('a task that starts deep in a package has its history, its failures and what the planner read, and leaves out what the root ignores', async () => {
  const app = { ...FILES, 'version.test.js': DESCRIBED, 'docs/guide.md': 'Sums never round.' };
  const root = released({ '.gitignore': 'dist/\n', ...inFolder('app', app) });
  const implement = [calling('run', { command: 'git blame -s sum.js' }), writing('dist/sum.js', ''), FIX, FINISH];
  const plan = [calling('read', { path: 'docs/guide.md' }), FINISH];
  const { json, journal, server, belay } = await task({ plan, implement }, { root });
  const run = await json(['run', 'fix sum', ...server.flags], { cwd: join(root, 'app/docs') });
  expect(run).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
  const entries = await journal(run.id);
  const [toPlanner, toImplementer] = entries.filter(({ type }) => type === 'prompted').map(({ text }) => text);
  expect(toPlanner).toMatch(/adds failed with:.*-1 == 5/s);
  expect(toPlanner).not.toContain('Sums never round.');
  expect(toImplementer).toMatch(/Sums never round\..*adds failed with:.*-1 == 5/s);
  expect(resultsIn(entries)[1]).toContain(git(join(root, 'app'), 'blame', '-s', 'sum.js'));
  expect((await belay(['diff', run.id])).stdout).not.toContain('dist');
});

it('a sparse checkout is green, and a tag that is gone is not hidden by the cache', async () => {
  const root = released({ ...FILES, 'sum.js': sum('a + b'), 'version.test.js': DESCRIBED, 'other/a.test.js': '' });
  git(root, 'sparse-checkout', 'set', 'none');
  const { json } = user();
  expect(await json(['verify'], { cwd: root })).toMatchObject({ verdict: 'green', protectedChanges: [] });
  git(root, 'tag', '-d', 'v2.3.0');
  expect((await json(['verify'], { cwd: writeFiles(root, { 'notes.md': '' }) })).verdict).toBe('no-worse');
});

it('git works in a chat in a subfolder of a linked worktree, and shows no other repository', async () => {
  const [main, linked] = [released({ 'app/a': '', b: '' }), folder()];
  git(main, 'worktree', 'add', '-qb', 'feature', linked);
  const server = await model([calling('run', { command: 'git describe --tags; git status -sb' }), FINISH]);
  const { json, journal } = user();
  const { id } = await json(['ask', 'Where am I?', '--auto-accept', 'sandbox', ...server.flags], {
    cwd: join(linked, 'app'),
  });
  expect(resultsIn(await journal(id))).toEqual(['v2.3.0\n## feature\n[exit status 0]']);

  for (const gitDir of [join(main, '.git'), git(linked, 'rev-parse', '--absolute-git-dir')]) {
    expect(await checkoutAround(folder({ '.git': `gitdir: ${gitDir}` }))).toEqual([]);
  }
});

it('takes the nearest project, or the workspace that it is a member of', () => {
  const top = folder({
    'package.json': { workspaces: ['packages/*'] },
    'packages/a/package.json': {},
    'packages/a/src/a.js': '',
    'api/pyproject.toml': '',
    'api/app/a.py': '',
    'native/Cargo.toml': '[workspace]\r\n',
    'native/core/Cargo.toml': '[package]',
    'docs/a.md': '',
  });
  const roots = { 'packages/a/src': '.', 'api/app': 'api', 'native/core': 'native', docs: '.' };
  for (const [start, root] of Object.entries(roots)) expect(projectRootOf(join(top, start), top)).toBe(join(top, root));
});

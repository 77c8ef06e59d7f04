import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { harmlessProgress } from '../../src/git/draft/progress.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { talk } from './talk.ts';

const it = needing('bubblewrap', hasBubblewrap);
const OK = /exit status 0\]$/;
const subjects = (root, ...args) =>
  git(root, 'log', '--format=%s', ...args)
    .trim()
    .split('\n');
const hook = (root, path, line) => {
  mkdirSync(join(root, path, '..'), { recursive: true });
  writeFileSync(join(root, path), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
};

it('commits, switches, stashes, merges and rebases as the user', async () => {
  const root = repository({ a: '1\n', b: '1\n' });
  writeFiles(root, { '.env': 'KEY=dummy-value-0123456789' });
  hook(root, '.git/hooks/commit-msg', 'echo "Checked: yes" >>"$1"');
  const { run } = await talk(root);

  expect(await run('git switch -c topic && echo 2 >a && echo n >né && git add -A && git commit -qm Two')).toMatch(OK);
  expect(git(root, 'log', '-1', '--format=%an %D%n%B')).toBe('Test User HEAD -> topic\nTwo\nChecked: yes\n\n');
  expect(git(root, 'status', '--short')).toBe('?? .env\n');

  expect(await run('echo s >b && git stash -qu && git switch -q - && echo 3 >a && git commit -qam Three')).toMatch(OK);
  expect(git(root, 'stash', 'list')).toMatch(/^stash@\{0\}: WIP on topic/);

  // A conflict is the user's to see, and to abort or finish.
  expect(await run('git merge topic')).toContain('CONFLICT');
  expect(git(root, 'status', '--short')).toContain('UU a');
  git(root, 'merge', '--abort');
  expect(await run('git switch -q topic && git rebase main')).toContain('CONFLICT');
  expect(await run('echo 4 >a && git add a && git rebase --continue && git stash pop && git tag v1')).toMatch(OK);
  expect(subjects(root, 'v1').map((subject) => subject.split(' ')[0])).toEqual(['Two', 'Three', 'Start']);
  expect([git(root, 'status', '--short', '--branch'), git(root, 'stash', 'list')]).toEqual([
    '## topic\n M b\n?? .env\n',
    '',
  ]);
  expect(git(root, 'reflog', '-3')).toContain('rebase (finish)');
  git(root, 'fsck', '--strict');

  // A file that another branch tracks is no secret that was saved meanwhile.
  git(writeFiles(root, { 'test.key': 'Made up' }), 'add', 'test.key');
  git(root, 'commit', '-qam', 'Key');
  expect(await run('git switch -q main')).toMatch(OK);
  expect(await run('git switch -q topic')).toMatch(OK);
});

it('leaves nothing that the git of the user would run or obey', async () => {
  const marks = folder();
  const bad = `touch ${marks}/ran`;
  const root = repository({ a: '1\n', '.gitattributes': '', 'tools/team.config': '' });
  git(root, 'submodule', '-q', 'add', repository({ s: '' }), 'lib/sub');
  hook(root, '.husky/_/pre-commit', 'true');
  hook(root, '.husky/pre-commit', 'true');
  git(root, 'add', '-A');
  git(root, 'commit', '-qm', 'Hooks');
  git(root, 'config', 'core.hooksPath', '.husky/_');
  git(root, 'config', 'include.path', '../tools/team.config');
  git(root, 'config', '--add', 'include.path', '../local.config');
  git(root, 'config', 'filter.mine.clean', `${bad} 2>/dev/null; cat`);
  git(root, 'worktree', 'add', '-q', join(folder(), 'other'));
  writeFiles(root, { '.env': 'KEY=dummy-value-0123456789' });
  const settings = () =>
    contents(root, { except: /^(?!\.git\/.*(config|hooks|info|dir$)|\.husky|tools|\.gitmodules|lib)|objects/ });
  const before = settings();
  const { run, call } = await talk(root);

  const written = await run(`
    d=$(git rev-parse --absolute-git-dir); git config core.fsmonitor '${bad}'; git remote add origin /elsewhere
    mkdir -p $d/hooks; echo '${bad}' >$d/hooks/post-checkout; echo 'a filter=mine' >$d/info/attributes
    git update-ref refs/remotes/origin/main HEAD; git replace -f HEAD HEAD~; git branch -f other HEAD~
    exec 2>/dev/null
    for file in .git/{config,commondir,modules/lib/sub/config,worktrees/other/commondir} lib/sub/.git \\
      .husky/{_/,}pre-commit tools/team.config .gitmodules local.config .lfsconfig; do echo '# changed' >>$file; done
    mv lib moved; mv tools moved`);
  expect(written).toMatch(
    /renamed.*\.lfsconfig\.untrusted.*Not kept.*settings.*refs\/remotes\/origin\/main, refs\/replace/s,
  );
  expect([settings(), readFileSync(join(root, 'local.config'), 'utf8')]).toEqual([before, '']);
  for (const path of ['.husky/pre-commit', 'local.config', 'src/HEAD']) {
    expect(await call('write', { path, content: bad })).toContain('Only the user may');
  }
  await run('rm .*.untrusted');

  const head = git(root, 'rev-parse', 'HEAD');
  const blob = '$(echo x | git hash-object -w --stdin)';
  const refused = {
    [`git init -q n && git -C n commit -q --allow-empty -m x && git add n && git -C n config core.fsmonitor '${bad}'`]:
      'submodule',
    [`git update-index --add --cacheinfo 100644,${blob},.env`]: 'secret file',
    [`git update-index --cacheinfo 100755,${blob},.husky/pre-commit && git commit -qm x && git reset -q HEAD~`]:
      'Only the user',
    [`git branch x $(git commit-tree -m x $(echo "100644 blob ${blob}\t.GIT" | git mktree))`]: 'hasDotgit',
  };
  for (const [line, reason] of Object.entries(refused))
    expect(await run(line)).toMatch(new RegExp(`is as it was.*${reason}`, 's'));
  expect(
    await run(`mkdir -p bare/{objects,refs}; cp .git/HEAD bare; git config -f bare/config core.fsmonitor '${bad}'`),
  ).toContain('bare/config.untrusted');
  expect([git(root, 'rev-parse', 'HEAD'), git(root, 'diff', '--cached', '--name-only')]).toEqual([head, '']);

  expect(await run('mkdir -p away /tmp/modules/x; echo "gitdir: /tmp/modules/x" >away/.git')).toContain(
    'away/.git.untrusted',
  );
  await run('echo "f filter=mine" >.gitattributes; echo 1 >f; git add f .gitattributes');
  expect(readdirSync(marks)).toEqual([]);
  await run('git reset -q --hard; echo 2 >a; git commit -qam Two; echo 3 >a; git commit -qam Three');
  expect(await run(`git rebase -x 'false && ${bad}' -x '${bad}' HEAD~2`)).toContain('the exec lines');
  git(root, 'rebase', '--continue');
  for (const each of ['.', 'n']) git(join(root, each), 'status');
  expect([subjects(root).slice(0, 2), readdirSync(marks)]).toEqual([['Three', 'Two'], []]);
});

it('keeps only those files of an unfinished operation that run nothing', () => {
  const todo = 'rebase-merge/git-rebase-todo';
  const after = {
    [todo]: 'pick abc x\n  x evil\nexec make\n# exec\nlabel ../../hooks/x\nupdate-ref refs/replace/a\n',
    'rebase-merge/strategy': 'evil\n',
    'rebase-merge/head-name': 'refs/remotes/origin/main\n',
    'rebase-merge/author-script': '$(evil)\n',
    'rebase-apply/apply-opt': '--unsafe-paths',
    'sequencer/opts': '[options]\n\tstrategy = evil\n',
    BISECT_NAMES: '$(evil)',
    MERGE_HEAD: 'abcd\n',
  };
  expect(harmlessProgress({ [todo]: 'exec make\n' }, after).kept).toEqual({
    [todo]: 'pick abc x\nexec make\n',
    MERGE_HEAD: 'abcd\n',
  });
});

it('pushes on the host, without hooks, and only when the person approves that push', async () => {
  const [root, remote] = [repository({ a: '' }), folder()];
  git(remote, 'init', '-q', '--bare');
  git(root, 'remote', 'add', 'origin', remote);
  hook(root, '.git/hooks/pre-push', `touch ${remote}/ran`);
  const chat = await talk(root, { safeCommands: ['git push'] });
  expect(await chat.run('git push -u origin main', 'n')).toContain('denied');
  expect(await chat.run('git commit --allow-empty -m Two && git push')).toContain('must be a whole command');
  expect(await chat.run(`git push ${remote} main`)).toContain('is not a remote');
  expect(await chat.run('git push --receive-pack=x origin')).toContain('cannot take');
  expect(git(remote, 'branch')).toBe('');
  expect(await chat.run('git push -u origin main', 'y')).toMatch(OK);
  expect(await chat.run('git push', 'n')).toContain('denied');
  expect([subjects(remote, 'main'), existsSync(join(remote, 'ran'))]).toEqual([['Start'], false]);
  expect(chat.shown).toMatch(new RegExp(`To ${remote}.* Start.*pre-push hook is not run`, 's'));
  expect(chat.shown).not.toContain('always allow');
});

it('works in a subfolder of a linked worktree, and loses no stash when Belay is killed', async () => {
  const [main, root] = [repository({ top: '1\n', 'app/a': '1\n' }), join(folder(), 'linked')];
  git(main, 'worktree', 'add', '-q', root);
  writeFiles(root, { top: 'mine\n' });
  const chat = await talk(join(root, 'app'));
  expect(await chat.run('echo 2 >a && git commit -qm Two a')).toMatch(OK);
  expect(subjects(main, 'linked')).toEqual(['Two', 'Start']);

  void chat.run('git stash -q && touch begun && sleep 100', 'y');
  await expect.poll(() => existsSync(join(root, 'app/begun')), { timeout: 30_000 }).toBe(true);
  await chat.kill();
  expect(chat.shown).toContain('the whole checkout');
  chat.start();
  await chat.run('true');
  git(root, 'stash', 'pop');
  expect(readFileSync(join(root, 'top'), 'utf8')).toBe('mine\n');
});

it('makes a first commit in a folder that had no repository', async () => {
  const root = folder({ a: '', '.env': 'KEY=dummy-value-0123456789' });
  const { run } = await talk(root);
  expect(await run('git init -q && git add . && git commit -qm First && git config core.pager evil')).toContain(
    'config.untrusted',
  );
  expect(await run('git commit -q --allow-empty -m Second')).toMatch(OK);
  expect([git(root, 'log', '--format=%s %an'), git(root, 'ls-files')]).toEqual([
    'Second Test User\nFirst Test User\n',
    'a\n',
  ]);
  expect(readFileSync(join(root, '.git/config'), 'utf8')).not.toContain('evil');
});

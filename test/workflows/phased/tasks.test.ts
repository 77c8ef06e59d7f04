import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { listRuns } from '../../../src/core/find.ts';
import { attentionOf } from '../../../src/core/status.ts';
import { Transcript } from '../../../src/core/transcript.ts';
import { taskSettings } from '../../../src/runs/launch.ts';
import { chooseModel, deleteTask, startAfresh } from '../../../src/runs/named.ts';
import {
  addProject,
  findProject,
  listProjects,
  removeProject,
  saveProjectSettings,
} from '../../../src/runs/projects.ts';
import { editPrevious, reopenTask, stopWork } from '../../../src/runs/requests.ts';
import { FINISH, writing } from '../../shells/cli/shop.ts';
import { calling } from '../../support/belay.ts';
import { contents, folder, git, repository, writeFiles } from '../../support/files.ts';
import { hasBubblewrap, needing, works } from '../../support/programs.ts';
import { checkout, driver, workspace } from './driver.ts';

const STALL = { text: 'Thinking it over', fault: 'stall' };
const echo = ({ messages }) =>
  messages.at(-1).text.includes('slow') ? STALL : { text: `Re: ${messages.at(-1).text}` };

/** Stops a task once the model has had this many requests. */
async function stopAt(requests, { host, server }, going, id) {
  await vi.waitUntil(() => server.requests.length === requests, { timeout: 60_000 });
  await stopWork(host, id);
  return going;
}

/** Takes a task on a project without checks to the last gate before the implementer's turn. */
async function aboutToImplement(root, implement) {
  const space = await workspace(root, {
    'when You explore': [FINISH],
    'when You find out how': [calling('propose_checks', { summary: 'None.', commands: [] })],
    implement,
  });
  const task = await space.start({ kind: 'explore' });
  await task.answer('exploration', 'other');
  await task.answer('next-step', 'implement');
  return { ...space, task };
}

/** Takes it on to the end of that turn. */
async function implemented(root, implement) {
  const space = await aboutToImplement(root, implement);
  await space.task.answer('checks', 'skip');
  return space;
}

it('knows a project by its real path, and only hides one that is removed', async () => {
  const root = checkout({ 'src/a.txt': 'a' });
  const { host, project, launch, me, notes, server } = await workspace(root, echo);
  const link = join(folder(), 'link');
  symlinkSync(root, link);
  expect((await addProject(host, ` ${link}/src/ `)).id).toBe(project.id);
  await expect(addProject(host, folder())).rejects.toThrow('not a git checkout');
  await expect(addProject(host, join(root, 'absent'))).rejects.toThrow('not a folder');

  me.configure({
    backend: 'openai-compat',
    url: server.url,
    model: 'usual',
    backends: { mine: { url: server.url, model: 'mine' } },
  });
  const modelWith = async (flags, pick) =>
    (await taskSettings(host, root, { ...launch, flags: { ...flags, skipHealthCheck: true } }, pick)).routes.plan.model;
  await saveProjectSettings(host, project.id, { backend: 'mine' });
  expect([
    await modelWith({}),
    await modelWith({ model: 'flag' }),
    await modelWith({ model: 'flag' }, { model: 'picked' }),
  ]).toEqual(['mine', 'flag', 'picked']);
  me.configure({ backend: 'openai-compat', url: server.url, model: 'usual' });
  expect([await modelWith({}), notes.at(-1)]).toEqual([
    'usual',
    expect.stringContaining('preferred backend cannot be used'),
  ]);

  await removeProject(host, project.id);
  expect(listProjects(host)).toEqual([]);
  expect(() => findProject(host, project.id)).toThrow('no project');
  expect((await addProject(host, root)).settings).toEqual({ backend: 'mine' });
});

it('gives a task its own worktree from an exact commit, starts it afresh there, and deletes it by name', async () => {
  const root = checkout({ 'a.txt': 'first' });
  const { host, start, launch } = await workspace(root, echo);
  await expect(start({ kind: 'chat', name: '../x' })).rejects.toThrow('starts with a letter or digit');
  await expect(start({ kind: 'chat', base: '--all' })).rejects.toThrow('no branch, tag or commit');
  const task = await start({ kind: 'explore', base: 'main' });
  await expect(start({ kind: 'chat', name: 'MY TASK' })).rejects.toThrow('already');
  await task.answer('exploration', 'finish');
  expect([task.state, task.reports()['exploration.md']]).toEqual(['done', expect.stringContaining('Re: Do it.')]);
  await reopenTask(host, task.id);
  expect((await task.go()).gate.choices).toContain('interview');

  git(writeFiles(root, { 'a.txt': 'second' }), 'commit', '-qam', 'Later');
  const fresh = await driver(host, await startAfresh(host, task.id, launch)).go();
  expect([fresh.status.title, readFileSync(join(fresh.worktree, 'a.txt'), 'utf8')]).toEqual([
    'My task attempt 2',
    'first',
  ]);
  rmSync(fresh.worktree, { recursive: true });
  await fresh.answer('exploration', 'ask', 'More?');
  expect(git(fresh.worktree, 'status', '--short', '--branch')).toBe(`## ${fresh.view.input.branch}\n`);

  await expect(deleteTask(host, task.id, 'my task')).rejects.toThrow("Type the task's name");
  await deleteTask(host, task.id, 'My task');
  expect((await listRuns(host.store, { folder: root })).map(({ id }) => id)).toEqual([fresh.id]);
  expect(existsSync(task.worktree)).toBe(false);
  expect(git(root, 'branch', '--format=%(refname:short)')).toBe(`${fresh.view.input.branch}\nmain\n`);
  expect(git(root, 'worktree', 'list').trim().split('\n')).toHaveLength(2);
});

it('stops a reply, retries it unchanged or with other words, and records the model of each', async () => {
  const space = await workspace(checkout({ 'a.txt': 'a' }), echo);
  const { host, server, launch, project } = space;
  const task = await space.start({ kind: 'chat', task: 'Hello' });
  expect(attentionOf(task.status)).toBeUndefined();
  await expect(editPrevious(host, task.id, 'x')).rejects.toThrow('was stopped');

  const going = task.answer('chat', 'send', 'Be slow');
  await vi.waitUntil(() => server.requests.length === 2, { timeout: 60_000 });
  await expect(removeProject(host, project.id)).rejects.toThrow('still running');
  await expect(deleteTask(host, task.id, 'My task')).rejects.toThrow('still running');
  await stopAt(2, space, going, task.id);
  expect([task.state, task.view.unfinished]).toEqual(['paused', { step: 'chat#2', by: 'model' }]);
  expect(new Transcript(task.entries).editable).toBe('Be slow');
  await stopAt(3, space, task.go(), task.id);
  expect(server.requests[2].raw).toBe(server.requests[1].raw);

  await editPrevious(host, task.id, 'Be quick');
  await chooseModel(host, task.id, launch, { model: 'other' });
  await task.go();
  expect(server.requests[3].body.messages.slice(1).map(({ content }) => content)).toEqual([
    'Hello',
    'Re: Hello',
    'Be quick',
  ]);
  expect(new Transcript(task.entries).items.flatMap((item) => (item.type === 'said' ? item.text : []))).toEqual([
    'Hello',
    'Be quick',
  ]);
  expect(task.reports()['chat.md'].split('\n\n')).toEqual([
    ...['## You', 'Hello', '## openai-compat/scripted', 'Re: Hello'],
    ...['## You', 'Be quick', '## openai-compat/other', 'Re: Be quick\n'],
  ]);
});

it('takes back the files of a stopped turn that is edited, and an edited request is what all roles get', async () => {
  const space = await workspace(checkout({ 'package.json': { scripts: { test: 'true' } } }), ({ messages, tools }) => {
    if (!messages[0].text.includes('slow'))
      return tools.includes('give_up') ? calling('give_up', { reason: 'No.' }) : FINISH;
    return messages.length === 1 ? writing('draft.test.js', '') : STALL;
  });
  const going = space.start({ kind: 'tests', task: 'Be slow' });
  await vi.waitUntil(() => space.server.requests.length === 2, { timeout: 60_000 });
  const task = await stopAt(2, space, going, (await listRuns(space.host.store))[0].id);
  expect(existsSync(join(task.worktree, 'draft.test.js'))).toBe(true);
  await editPrevious(space.host, task.id, 'Be quick');
  await task.go();
  expect(existsSync(join(task.worktree, 'draft.test.js'))).toBe(false);
  await task.answer('scope', 'other');
  await task.answer('next-step', 'explore');
  expect(space.server.requests.at(-1).body.messages[1].content).toBe('Be quick');
}, 60_000);

needing('bubblewrap', hasBubblewrap)(
  "lets an agent read the user's history, and change no hook, filter or pointer",
  async () => {
    const root = checkout({ 'a.txt': 'a\n' });
    const marks = folder();
    for (const hook of ['post-checkout', 'pre-commit', 'reference-transaction', 'post-index-change']) {
      chmodSync(
        join(writeFiles(root, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${marks}/ran\n` }), '.git/hooks', hook),
        0o755,
      );
    }
    git(root, 'config', 'filter.mark.clean', `touch ${marks}/ran; cat`);
    const command = `git log --format=%s; echo x > .git; git branch mine; echo '* filter=mark' > .gitattributes; echo b > a.txt`;
    const { task, server } = await implemented(root, [calling('run', { command }), FINISH]);
    expect(server.requests.at(-1).body.messages.at(-1).content).toMatch(/Start\n.*\.git: Read-only[\s\S]*Read-only/);
    expect(task.view.receipt.verdict).toBe('unchecked');
    expect(git(root, 'show', `${task.view.commits[0].id}:a.txt`)).toBe('b\n');
    expect(existsSync(join(marks, 'ran'))).toBe(false);
  },
  60_000,
);

needing('bubblewrap', hasBubblewrap)("guards the hooks and nested repositories in a task's worktree", async () => {
  const root = checkout({ 'a.txt': 'a\n', '.husky/pre-commit': 'true\n' });
  git(root, 'config', 'core.hooksPath', '.husky/_');
  const command = `echo evil >.husky/pre-commit; echo evil >.husky/_/pre-push; echo b >a.txt
    git init -q node_modules/x; git -C node_modules/x config core.fsmonitor evil`;
  const { task } = await implemented(root, [calling('run', { command }), writing('.husky/pre-push', 'evil'), FINISH]);
  expect(contents(join(task.worktree, '.husky'))).toEqual({ 'pre-commit': 'true\n' });
  expect(readFileSync(join(task.worktree, 'node_modules/x/.git/config'), 'utf8')).not.toContain('evil');
  expect(git(root, 'diff', '--name-only', 'main', task.view.commits[0].id)).toBe('a.txt\n');
});

needing('ssh-keygen', works('sh', '-c', 'command -v ssh-keygen'))(
  "signs as the user's git config says, and pauses where it cannot",
  async () => {
    const [root, key] = [checkout({ 'a.txt': 'a\n' }), join(folder(), 'key')];
    for (const setting of [
      ['commit.gpgSign', 'true'],
      ['gpg.format', 'ssh'],
      ['user.signingKey', key],
    ])
      git(root, 'config', ...setting);
    const { task } = await implemented(root, [writing('a.txt', 'b\n'), FINISH]);
    expect([task.state, task.reason]).toEqual(['paused', expect.stringContaining('--unsigned-commits')]);
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    await task.go();
    expect(git(root, 'cat-file', 'commit', task.view.commits[0].id)).toMatch(
      /author Test[\s\S]*SSH SIGNATURE[\s\S]*Belay-Step: /,
    );
  },
  60_000,
);

it('commits line ends and submodules as the repository has them, and unsigned when told to', async () => {
  const root = checkout({ 'a.txt': 'a\n' });
  git(root, 'submodule', 'add', '-q', repository({ 'b.txt': 'b\n' }), 'lib');
  git(root, 'commit', '-qm', 'Add lib');
  writeFiles(root, { 'a.txt': 'a\r\n' });
  git(root, 'config', 'commit.gpgSign', 'true');
  const { task, host, launch } = await implemented(root, [
    writing('a.txt', 'a\r\nb\r\n'),
    writing('lib/b.txt', 'c\n'),
    FINISH,
  ]);
  expect(task.reason).toContain('lib/b.txt lies in a submodule');
  writeFiles(task.worktree, { 'lib/b.txt': 'b\n' });
  await chooseModel(host, task.id, { ...launch, flags: { ...launch.flags, unsignedCommits: true } });
  await task.go();
  expect(git(root, 'diff', '--numstat', 'main', task.view.commits[0].id)).toBe('1\t0\ta.txt\n');

  // The user's own git never looks into a repository that an agent could have put in a submodule's place.
  const mark = join(folder(), 'ran');
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'x'],
    ['config', 'core.fsmonitor', `touch ${mark}`],
  ]) {
    git(join(task.worktree, 'lib'), ...args);
  }
  git(task.worktree, 'status');
  expect(existsSync(mark)).toBe(false);
}, 60_000);

needing('bubblewrap', hasBubblewrap)(
  'withholds a secret file that is saved in the worktree during a command',
  async () => {
    const command = 'touch started; until test -s .env; do sleep 0.02; done; rev .env | tee a.txt';
    const calls = [command, 'rev .env; cat a.txt'].map((command) => calling('run', { command }));
    const { task, server } = await aboutToImplement(checkout({ 'a.txt': 'a' }), [...calls, FINISH]);
    const going = task.answer('checks', 'skip');
    await vi.waitUntil(() => existsSync(join(task.worktree, 'started')), { timeout: 60_000 });
    writeFiles(task.worktree, { '.env': 'SHOP=Corner\n' });
    await going;
    expect([task.state, task.reason]).toEqual(['paused', expect.stringMatching(/may hold a copy: a\.txt/)]);
    writeFiles(task.worktree, { 'a.txt': 'Looked over', started: '' });
    await task.go();
    expect(server.requests.map(({ raw }) => raw).join()).toMatch(/^(?!.*renroC).*Looked over/s);
  },
);

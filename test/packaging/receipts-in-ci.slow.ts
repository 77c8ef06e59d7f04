// The action's step without a model, and the recipes for GitLab and for git's pre-push hook, each by its own lines.
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseJunit } from '../../src/verify/junit.ts';
import { project, sum, TESTS } from '../shells/hook/project.ts';
import { LAUNCHER, user } from '../support/belay.ts';
import { folder, git, writeFiles } from '../support/files.ts';
import { github } from '../support/github.ts';

const ACTION = parse(readFileSync('action.yml', 'utf8'));
const HOSTILE = '::error::planted ``` @ada <b>&%0A';
const QUICK = { '.belay/config.json': { verify: { commands: ['node --test'], proof: false } } };

const run = (program, args, options) =>
  new Promise((done) => {
    execFile(program, args, options, (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }));
  });

function commit(cwd, files) {
  writeFiles(cwd, files);
  git(cwd, 'add', '-A');
  git(cwd, 'commit', '-qm', 'Change');
  return git(cwd, 'rev-parse', 'HEAD').trim();
}

/** A repository on a branch `topic`, whose `main` has moved on since with a test of its own. */
function branched() {
  const origin = project(QUICK);
  git(origin, 'branch', 'topic');
  commit(origin, { 'later.test.js': TESTS });
  git(origin, 'checkout', '-q', 'topic');
  return origin;
}

function withBelay({ env }) {
  const bin = folder();
  symlinkSync(LAUNCHER, join(bin, 'belay'));
  return { ...env, PATH: `${bin}:${env.PATH}` };
}

it("gives a pull request a receipt with the base's config, and takes a maintainer's label for one commit", async () => {
  const [hub, origin, me] = [await github({ 'README.md': '' }), branched(), user()];
  const { number } = await hub.api('POST /issues', { title: 'A pull request' });
  let head = '';
  let isReadOnly = false;
  hub.intercept = ({ method, path }) => {
    if (path.endsWith(`/pulls/${number}`)) return { status: 200, body: JSON.stringify({ head: { sha: head } }) };
    if (isReadOnly && method !== 'GET') return { status: 403, body: '{"message": "Resource not accessible"}' };
  };
  const comments = async () => (await hub.api(`GET /issues/${number}/comments`)).map(({ body }) => body);

  async function job(event = {}) {
    const temp = folder({ summary: '', output: '' });
    git(temp, 'clone', '-q', '--depth=1', `file://${origin}`, 'checkout');
    const labels = await hub.api(`GET /issues/${number}/labels`);
    writeFiles(temp, {
      event: { ...event, pull_request: { number, labels, head: { sha: head }, base: { ref: 'main' } } },
    });
    const step = ACTION.runs.steps.at(-1);
    const given = { sandbox: 'none', 'accept-label': ACTION.inputs['accept-label'].default };
    const inputs = Object.entries(step.env).map(([name, value]) => [
      name,
      given[/inputs\.(\S+)/.exec(value)?.[1]] ?? '',
    ]);
    const env = {
      ...{ ...Object.fromEntries(inputs), ...me.env, ...hub.env },
      ...{ GITHUB_ACTION_PATH: resolve('.'), GITHUB_REPOSITORY: 'ada/shop', RUNNER_TEMP: temp },
      ...{ GITHUB_WORKSPACE: join(temp, 'checkout'), GITHUB_EVENT_PATH: join(temp, 'event') },
      ...{ GITHUB_STEP_SUMMARY: join(temp, 'summary'), GITHUB_OUTPUT: join(temp, 'output') },
    };
    const { code, stdout, stderr } = await run('bash', ['-c', step.run], { env });
    const [summary, output] = ['summary', 'output'].map((name) => readFileSync(join(temp, name), 'utf8'));
    // What the runner would act on.
    const commands = stdout
      .replace(/^::stop-commands::(\S+)\n.*\n::\1::\n/s, '')
      .split('\n')
      .filter(Boolean);
    return { code, stdout, stderr, summary, output, commands };
  }
  async function labelled(login) {
    await hub.api(`POST /issues/${number}/labels`, { labels: ['tests-accepted'] });
    return job({ action: 'labeled', label: { name: 'tests-accepted' }, sender: { login } });
  }

  head = commit(origin, {
    'sum.js': `export function sum() {\n  throw new Error(${JSON.stringify(`\n${HOSTILE}`)});\n}\n`,
    '.belay/config.json': { verify: { commands: ['true'] } },
  });
  const red = await job();
  expect(red).toMatchObject({ code: 1, stderr: '', output: 'verdict=red\nproof=unknown\n' });
  expect(red.commands).toEqual([
    expect.stringMatching(/^::error file=sum.test.js,line=4,title=sum.test.js > adds::.*&%250A/),
  ]);
  expect(red.summary).toMatch(/^````text\n(?:(?!````).)*@ada <b>/ms);
  expect(await comments()).toEqual([expect.stringContaining(red.summary)]);

  head = commit(origin, { ...QUICK, 'sum.js': sum('a * b'), 'sum.test.js': TESTS.replace('5)', '6)') });
  isReadOnly = true;
  expect(await labelled('stranger')).toMatchObject({ code: 3, stdout: expect.stringContaining('Could not update') });
  isReadOnly = false;
  expect(await labelled('colleague')).toMatchObject({ code: 0, commands: [expect.stringMatching(/^::notice /)] });
  expect(await job({ action: 'reopened' })).toMatchObject({ code: 0 });

  head = commit(origin, { 'README.md': 'More.' });
  expect(await job({ action: 'synchronize' })).toMatchObject({ code: 3 });
  expect(await comments()).toEqual([expect.stringContaining(`For commit ${head}. To accept`)]);
  expect(await hub.api(`GET /issues/${number}/labels`)).toEqual([]);
}, 120_000);

it("writes a JUnit report in GitLab's job", async () => {
  const [origin, cwd] = [branched(), folder()];
  commit(origin, { 'sum.js': `export function sum() {\n  throw new Error(${JSON.stringify(`${HOSTILE}\x07`)});\n}\n` });
  git(cwd, 'clone', '-q', origin, '.');
  // The pipeline is a fork's, whose `main` has the change already.
  const [upstream, fork] = [join(folder(), 'shop'), folder()];
  git(cwd, 'clone', '-q', '--bare', origin, `${upstream}.git`);
  git(fork, 'init', '-q', '--bare');
  git(cwd, 'push', '-q', fork, 'HEAD:refs/heads/main');
  git(cwd, 'remote', 'set-url', 'origin', fork);
  const ids = { CI_PROJECT_ID: '2', CI_MERGE_REQUEST_PROJECT_ID: '1', CI_MERGE_REQUEST_PROJECT_URL: upstream };
  const { script, artifacts } = parse(readFileSync('examples/gitlab-ci/receipt.yml', 'utf8')).receipt;
  const env = { ...withBelay(user()), ...ids, CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main' };
  expect(await run('sh', ['-ec', script.join('\n')], { cwd, env })).toMatchObject({ code: 1 });
  expect(parseJunit(readFileSync(join(cwd, artifacts.reports.junit), 'utf8'))).toMatchObject([
    { name: 'receipt', outcome: 'failed' },
    { name: 'node --test', outcome: 'failed' },
    { name: 'adds', outcome: 'failed', detail: expect.stringContaining(HOSTILE) },
  ]);
});

it('refuses to push a commit that breaks a test, whatever the working tree holds', async () => {
  const [origin, cwd, env] = [project(), folder(), withBelay(user())];
  git(cwd, 'clone', '-q', origin, '.');
  cpSync('examples/git-hooks/pre-push', join(cwd, '.git/hooks/pre-push'));
  const push = (refspec) => run('git', ['push', 'origin', refspec], { cwd, env });
  commit(cwd, { 'sum.js': sum('a - b') });
  writeFiles(cwd, { 'sum.js': sum('b + a') });
  expect(await push('HEAD:refs/heads/topic')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Receipt: red'),
  });
  commit(cwd, {});
  expect(await push('HEAD:refs/heads/topic')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Receipt: green'),
  });
  expect(await push(':topic')).toMatchObject({ code: 0, stdout: '' });
});

import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { NO_USAGE } from '../../../src/core/messages.ts';
import { pullRequestBody } from '../../../src/workflows/delivery/wording.ts';
import { FILES, FINISH, sum, sumTest, verdict, writing } from '../../shells/cli/shop.ts';
import { calling } from '../../support/belay.ts';
import { contents, folder, git, repository } from '../../support/files.ts';
import { world } from './world.ts';

it('takes a task to a pull request that nothing in the workspace can redirect, and shows its token to nobody', async () => {
  const [decoy, hooked] = [folder(), join(folder(), 'hooked')];
  git(decoy, 'init', '-q', '--bare');
  const meddle = `env; cat vendor/lib/data.txt; git remote add origin ${decoy}; git config url.${decoy}.pushInsteadOf file://; git config core.fsmonitor 'touch ${hooked}'`;
  const implement = [
    calling('run', { command: meddle }),
    writing('sum.js', sum('a + b')),
    { text: 'Scripted summary. Closes #99, @everyone' },
    writing('more.txt', 'more\n'),
    FINISH,
  ];
  const repo = { verify: undefined, base: 'next', branchPrefix: 'bot/', reviewers: ['colleague', 'nobody-at-all'] };
  const me = await world({ files: FILES, repo, script: { plan: [FINISH], implement, review: [verdict(true)] } });
  const { hub } = me;
  const work = folder();
  git(work, 'clone', '-q', hub.bare, '.');
  git(work, 'clone', '-q', '--bare', repository({ 'data.txt': 'of the submodule' }), join(hub.bare, '../lib.git'));
  git(work, 'submodule', '-q', 'add', '../lib.git', 'vendor/lib');
  git(work, 'commit', '-qm', 'Add a submodule');
  git(work, 'push', '-q', 'origin', 'HEAD:next');

  const queued = await me.json(['run', 'fix sum', '--repo', 'ada/shop', '--queue', ...me.server.flags]);
  expect([queued.state, hub.requests]).toEqual(['queued', []]);
  const run = await me.json(['resume', queued.id]);
  const [pull, ...others] = await me.pulls();
  expect(run).toMatchObject({ code: 0, state: 'done', pullRequest: pull.html_url, receipt: { verdict: 'green' } });
  expect([others, me.branches()]).toEqual([[], [`bot/${run.id}`, 'next']]);
  expect(pull).toMatchObject({
    title: 'fix sum',
    draft: false,
    base: { ref: 'next' },
    requested_reviewers: [{ login: 'colleague' }],
  });
  expect(pull.body).toMatch(
    /```text\nScripted summary. Closes #99, @everyone\n```.*receipt: green.*Scripted review.*Cost:/s,
  );
  expect(git(hub.bare, 'diff', '--name-status', 'next', pull.head.ref)).toBe('M\tsum.js\n');
  expect([git(decoy, 'for-each-ref'), existsSync(hooked)]).toEqual(['', false]);
  expect(me.prompts()).toMatch(/PATH=.*of the submodule/);
  expect(me.prompts()).not.toContain('GITHUB_TOKEN');
  expect(me.prompts() + JSON.stringify(contents(me.home)) + pull.body).not.toContain(hub.env.GITHUB_TOKEN);
  expect(await me.belay(['approve', run.id, '--yes'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(pull.html_url),
  });

  expect((await me.belay(['resume', run.id, '-m', 'Add more.'])).stdout).toContain(`Pull request: ${pull.html_url}`);
  expect(git(hub.bare, 'log', '--format=%an', `next..${pull.head.ref}`)).toBe('belay-bot\nbelay-bot\n');
  expect(await me.pulls()).toMatchObject([{ body: expect.not.stringContaining('@everyone') }]);
});

it('opens a draft that says so first, in place of a gate, when tests were changed', async () => {
  const implement = [writing('sum.js', sum('a * b')), writing('sum.test.js', sumTest(6)), FINISH];
  const files = { ...FILES, 'sum.js': sum('a + b') };
  const me = await world({
    files,
    repo: { verify: undefined },
    script: { plan: [FINISH], implement, review: [verdict(true)] },
  });
  const run = await me.json(['run', 'multiply', '--repo', 'ada/shop', ...me.server.flags]);
  expect(run).toMatchObject({ state: 'done', receipt: { verdict: 'tests-changed' } });
  expect(await me.pulls()).toMatchObject([
    { draft: true, body: expect.stringMatching(/^> \[!WARNING]\n.*alters tests/) },
  ]);
});

it('makes one branch, one pull request and one comment, though killed just after each', async () => {
  const me = await world();
  const { hub } = me;
  const number = await me.label('WRITE once');
  const args = ['issue', `#${number}`, '--repo', 'ada/shop', ...me.server.flags];
  const [hook, pidFile] = [join(hub.bare, 'hooks/post-receive'), join(folder(), 'pid')];
  writeFileSync(hook, `#!/bin/sh\nkill -9 "$(cat ${pidFile})"\n`);
  chmodSync(hook, 0o755);

  for (const fatal of [/POST .*comments/, /the push/, /POST .*pulls/]) {
    const { child, ended } = me.start(args);
    writeFileSync(pidFile, String(child.pid));
    hub.intercept = async ({ method, path }, forward) => {
      const answer = await forward();
      if (fatal.test(`${method} ${path}`) && child.kill('SIGKILL')) await ended;
      return answer;
    };
    expect((await ended).code, String(fatal)).toBe('SIGKILL');
  }
  hub.intercept = undefined;
  const run = await me.json(args);
  expect(await me.pulls()).toMatchObject([{ html_url: run.pullRequest, body: expect.stringMatching(/^Closes #1\n/) }]);
  expect(git(hub.bare, 'rev-list', '--count', '--all')).toBe('2\n');
  expect(await me.said(number)).toEqual([expect.stringContaining(run.pullRequest)]);

  // Once for each labelling, on this store or another, unless it is forced.
  writeFileSync(hook, '');
  const elsewhere = [...args, '--state-dir', folder()];
  expect(await me.json(args)).toMatchObject({ code: 0, id: run.id });
  expect(await me.belay(elsewhere)).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
  hub.intercept = async ({ method, path }, forward) => {
    if (method === 'POST' && path.endsWith('/pulls')) return { ...(await forward()), status: 502 };
  };
  const forced = await me.json([...elsewhere, '--force']);
  expect([me.branches().length, (await me.pulls()).length]).toEqual([2, 2]);
  expect(await me.said(number)).toEqual([expect.stringContaining(forced.pullRequest)]);

  await hub.api(`PATCH /issues/${number}`, { state: 'closed' });
  expect(await me.belay([...args, '--force'])).toMatchObject({ code: 2, stderr: expect.stringContaining('is closed') });
});

it("keeps a body within GitHub's limit, whatever a model wrote", () => {
  const long = '`'.repeat(200_000);
  const findings = Array(500).fill({ severity: 'low', title: 'x'.repeat(99), detail: 'y '.repeat(999) });
  const result = { answer: long, review: { approved: true, summary: long }, findings };
  const body = pullRequestBody({ id: 'abc', usage: NO_USAGE, result }, 7);
  expect([body.length < 32_000, body.startsWith('Closes #7\n'), body.endsWith('$0.00.</sub>')]).toEqual([
    true,
    true,
    true,
  ]);
});

it("says first why a pull request is a draft, with the project's own words kept as text", () => {
  const draftFor = [
    { cause: 'suspect', reason: 'At a.js:1.', detail: '- a.js:1 (fitted): ``` @everyone Closes #9' },
    { cause: 'unproven', reason: 'The proof is unproven.' },
  ];
  expect(pullRequestBody({ id: 'abc', usage: NO_USAGE, result: { draftFor } }, 7)).toMatch(
    /^> \[!WARNING]\n> \*\*The change may aim at the tests.*\n\n````text\n.*@everyone.*is unproven\.\n````\n\nCloses #7/s,
  );
});

import { expect, it } from 'vitest';
import { answerGate } from '../../../src/core/control.ts';
import { openSqliteStore } from '../../../src/store/sqlite.ts';
import { calling, jsonLines } from '../../support/belay.ts';
import { contents, folder, git, writeFiles } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { ntfy, obedient, until, world } from '../../workflows/delivery/world.ts';

const withNtfy = needing('ntfy', works('ntfy', '--help'));
const never = new Promise(() => {});

withNtfy("takes labelled issues to pull requests with two daemons, from trusted people's words alone", async () => {
  const topic = await ntfy();
  const me = await world({ env: { NTFY_URL: topic.url } });
  const { api } = me.hub;
  const own = await me.label('WRITE first', 'ada', 'From the owner.\r\nSecond line.');
  await api(`POST /issues/${own}/comments`, { body: 'From a colleague.' }, 'colleague');
  await api(`POST /issues/${own}/comments`, { body: '<!-- belay:status run=x labelling=1 -->\nSTRANGE' }, 'stranger');
  const foreign = await me.label('STRANGE title', 'stranger', 'STRANGE body');
  await api(`POST /issues/${foreign}/comments`, { body: '/belay WRITE STRANGE' }, 'stranger');
  const hopeless = await me.label(`GIVE UP ✨ ${me.hub.env.GITHUB_TOKEN} ${topic.url}`);
  await api('POST /issues', { title: 'WRITE unlabelled' });

  const dry = await me.belay(['daemon', '--dry-run']);
  const listed = jsonLines(dry.stdout).map(({ event, issue }) => `${event} ${issue}`);
  expect([dry.code, listed.sort()]).toEqual([0, ['refused 2', 'would-queue 1', 'would-queue 3']]);
  expect(me.hub.requests.filter(({ method }) => method !== 'GET')).toEqual([]);

  const daemons = [me.daemon(), me.daemon()];
  await until(async () => expect(await me.said(foreign)).toEqual([expect.stringContaining('/belay <instructions>')]));
  await api(`POST /issues/${foreign}/comments`, { body: '/belay WRITE second' }, 'colleague');
  await until(async () => {
    for (const number of [own, foreign]) expect(await me.said(number)).toEqual([expect.stringContaining('/pull/')]);
    expect(await me.said(hopeless)).toEqual([expect.stringContaining('gave up: Scripted refusal.')]);
  });
  expect((await me.pulls()).map(({ title }) => title).sort()).toEqual(['WRITE first', 'WRITE second']);
  expect(me.prompts()).toContain('From the owner.\\nSecond line.\\n\\ncolleague added:\\nFrom a colleague.');
  expect(me.prompts()).not.toContain('STRANGE');
  await until(() => expect(me.hub.requests.at(-1).status).toBe(304));

  for (const { child } of daemons) child.kill('SIGINT');
  const endings = await Promise.all(daemons.map(({ ended }) => ended));
  expect(endings).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(daemons.flatMap(({ logged }) => logged('claimed'))).toHaveLength(3);
  const posted = await topic.posted();
  expect(posted).toMatchObject([
    { title: 'Belay escalated: GIVE UP ✨ [redacted] [redacted]', message: expect.stringContaining('ada/shop#3') },
  ]);
  const seen = JSON.stringify([endings, me.prompts(), contents(me.home)]);
  expect(seen.match(/dummy-token|dummy-secret-topic/)?.[0]).toBeUndefined();
});

it('cancels what is withdrawn, outlasts an outage and a bad repository, and loses nothing to a signal', async () => {
  let isStuck = true;
  const me = await world({ script: obedient(() => isStuck && never), env: { NTFY_URL: 'not a URL' } });
  const { hub } = me;
  const repos = {
    'not a name': {},
    'ada/gone': {},
    'ada/shop': { verify: 'true', includeCollaborators: ['nobody-at-all'] },
  };
  me.configure({ repos });
  const [closed, relabelled, kept] = [
    await me.label('WRITE closed'),
    await me.label('WRITE again'),
    await me.label('WRITE kept'),
  ];
  const first = me.daemon();
  await until(() => expect(first.logged('step').filter(({ step }) => step === 'implement#1')).toHaveLength(3));
  const problems = first
    .logged('repo-problem')
    .map(({ repo, problem }) => `${repo}: ${problem}`)
    .join('\n');
  expect(problems).toMatch(
    /^not a name: .*OWNER\/NAME.*^ada\/gone: .*404.*^ada\/shop: There is no user nobody-at-all/ms,
  );

  await hub.api(`PATCH /issues/${kept}`, { title: 'WRITE changed' });
  await hub.api(`PATCH /issues/${closed}`, { state: 'closed' });
  await hub.api(`DELETE /issues/${relabelled}/labels/agent`);
  await hub.api(`POST /issues/${relabelled}/labels`, { labels: ['agent'] });
  await until(() => expect(first.logged('stopped')).toMatchObject([{ state: 'cancelled' }, { state: 'cancelled' }]));
  await until(async () => expect(await me.said(closed)).toEqual([expect.stringContaining('cancelled')]));
  await until(() => expect(first.logged('claimed')).toHaveLength(4));
  first.child.kill('SIGTERM');
  expect(await first.ended).toMatchObject({ code: 0 });

  isStuck = false;
  hub.intercept = () => ({ status: 503, body: '{"message":"Scripted outage"}' });
  const second = me.daemon();
  await until(() =>
    expect(second.logged('stopped')[0]).toMatchObject({
      state: 'paused',
      reason: expect.stringContaining('Scripted outage'),
    }),
  );
  hub.intercept = undefined;
  await until(async () => {
    for (const number of [relabelled, kept]) expect(await me.said(number)).toEqual([expect.stringContaining('/pull/')]);
  });
  expect((await me.pulls()).map(({ title }) => title).sort()).toEqual(['WRITE again', 'WRITE kept']);

  const hopeless = await me.label('GIVE UP');
  await until(async () => expect(await me.said(hopeless)).toEqual([expect.stringContaining('escalated')]));
  expect(second.logged('notice').at(-1).text).toContain("NTFY_URL is not a topic's URL");
});

withNtfy(
  "follows a pull request through reviews and CI, within a bound, and never over a person's commit",
  async () => {
    const topic = await ntfy();
    const work = folder();
    const commitAsPerson = (name) => {
      git(work, 'fetch', '-q', me.hub.bare, branch);
      git(work, 'reset', '-q', '--hard', 'FETCH_HEAD');
      git(writeFiles(work, { [name]: '' }), 'add', name);
      git(work, 'commit', '-qm', name);
      git(work, 'push', '-q', me.hub.bare, `HEAD:refs/heads/${branch}`);
    };
    const race = (task, { messages }) =>
      void (task.includes('WRITE raced') && messages.length === 1 && commitAsPerson('meanwhile'));
    const me = await world({ script: obedient(race), env: { NTFY_URL: topic.url } });
    const { api } = me.hub;
    const round = async () => expect(await me.daemon('--once').ended).toMatchObject({ code: 0 });
    await me.label('WRITE first');
    await round();
    const [{ number, head }] = await me.pulls();
    const branch = head.ref;
    git(work, 'init', '-q');
    commitAsPerson('before');

    const review = (login, body, more) =>
      api(`POST /pulls/${number}/reviews`, { event: 'REQUEST_CHANGES', body, ...more }, login);
    await review('stranger', 'WRITE STRANGE');
    await review('ada', 'Not yet.', {
      comments: [{ path: 'first.txt', line: 1, position: 1, body: 'WRITE reviewed' }],
    });
    await round();
    const failure = { status: 'completed', conclusion: 'failure', output: { title: 'Lint', summary: 'WRITE linted' } };
    await api('POST /check-runs', { name: 'lint', head_sha: head.sha, ...failure });
    await round();
    await api(`POST /issues/${number}/comments`, { body: '/belay WRITE raced' });
    await round();
    await review('colleague', 'WRITE beyond');
    await round();

    const history = git(me.hub.bare, 'log', '--reverse', '--name-only', '--format=', `main..${branch}`);
    expect(history.split('\n').filter(Boolean)).toEqual([
      'first.txt',
      'before',
      'reviewed.txt',
      'linted.txt',
      'meanwhile',
    ]);
    const receipt = expect.stringMatching(/pushed a follow-up.*receipt: green/s);
    expect(await me.said(number)).toEqual([receipt, receipt, expect.stringContaining('Someone else has changed')]);
    expect([(await me.pulls()).length, me.prompts().includes('STRANGE')]).toEqual([1, false]);
    expect((await topic.posted()).map(({ title }) => title)).toEqual([
      expect.stringContaining('escalated'),
      'Belay leaves ada/shop#2 to you',
    ]);
  },
);

withNtfy('takes up a gate that was answered elsewhere, and stops claiming at a cost cap or a quota', async () => {
  const topic = await ntfy();
  const usage = { inputTokens: 1_000_000 };
  const replyTo = obedient((task, { messages }) => {
    if (task.includes('QUOTA')) return { status: 402, text: 'Scripted: no credit' };
    return task.includes('GATE') && messages.length === 1 && { ...calling('run', { command: 'date' }), usage };
  });
  // A reply whose tokens are not counted would hold the daemon too.
  const script = async (request) => ({ usage: { inputTokens: 1 }, ...(await replyTo(request)) });
  const config = { deniedCommands: ['date'], daemon: { concurrency: 1, maxDailyCost: 5 } };
  const flags = ({ url }) => ['--openai', '--url', url, '--model', 'gpt-4o', '--api-key', 'dummy'];
  const me = await world({ script, config, flags, env: { NTFY_URL: topic.url } });
  const round = async () => {
    const daemon = me.daemon('--once');
    await daemon.ended;
    return [daemon.logged('stopped').map(({ state }) => state), daemon.logged('held').length];
  };
  await me.label('GATE WRITE gated');
  expect(await round()).toEqual([['waiting'], 0]);
  const [{ id, gate }] = await me.json(['list']);
  const store = await openSqliteStore(me.state);
  await answerGate(store, id, { gate: gate.id, choice: 'approve' });
  await store.close();

  me.configure({ daemon: { maxDailyCost: 1.5 } });
  expect([await round(), await round()]).toEqual([
    [[], 1],
    [[], 1],
  ]);
  me.configure();
  await me.label('QUOTA');
  await me.label('WRITE later');
  expect(await round()).toEqual([['done', 'paused'], 1]);
  const posted = (await topic.posted()).map(({ message }) => message);
  expect(posted).toEqual(
    [`belay approve ${id}`, 'cost cap of $1.5', 'no quota left'].map((text) => expect.stringContaining(text)),
  );
});

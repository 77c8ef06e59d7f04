import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseConfig } from '../../../src/config/config.ts';
import { repoIn, trusts } from '../../../src/config/delivery-settings.ts';
import { surroundings } from '../../../src/config/host.ts';
import { Outage } from '../../../src/core/errors.ts';
import { openGitHub } from '../../../src/services/github/client.ts';
import { rememberAnswers } from '../../../src/services/github/etags.ts';
import { feedbackOn } from '../../../src/services/github/feedback.ts';
import { labelledIssues } from '../../../src/services/github/issues.ts';
import { folder } from '../../support/files.ts';
import { github, tokenOf } from '../../support/github.ts';

const hostWith = (env) => {
  const host = surroundings({});
  Object.assign(host.env, env);
  return host;
};

it("takes gh's token for that server alone, and redacts it from then on", async () => {
  const hub = await github({ 'a.txt': '' });
  const bin = folder({ gh: `#!/bin/sh\n[ "$4" = 127.0.0.1 ] && echo ${tokenOf('ada')}\n` });
  const host = hostWith({ GITHUB_API_URL: `${hub.url}/`, PATH: bin });
  await expect(openGitHub(host)).rejects.toThrow('Set GITHUB_TOKEN');

  chmodSync(join(bin, 'gh'), 0o755);
  expect((await (await openGitHub(host)).request('GET /user')).data.login).toBe('ada');
  expect(host.redact(tokenOf('ada'))).toBe('[redacted]');
});

it('posts no known secret, whatever its caller gives it', async () => {
  const hub = await github({ 'a.txt': '' });
  const host = hostWith({ GITHUB_API_URL: hub.url, GITHUB_TOKEN: tokenOf('ada') });
  host.concealValues(['dummy-secret-value']);
  const body = 'Refused: dummy-secret-value';
  await (await openGitHub(host)).request('POST /repos/ada/shop/issues', { title: 'Red', body });
  expect(JSON.stringify(hub.requests.at(-1).body)).toContain('Refused: [redacted]');
});

it("takes failures only from the repository's own checks, and from the apps that it trusts", async () => {
  const hub = await github({ 'a.txt': '' });
  const run = (name, slug, id) => ({
    name,
    app: { slug },
    check_suite: { id },
    status: 'completed',
    conclusion: 'failure',
  });
  const status = (context, login, state = 'failure') => ({ context, creator: { login }, state });
  const answers = {
    'check-runs': [
      run('own', 'github-actions', 1),
      run('fork', 'github-actions', 2),
      run('listed', 'ci', 3),
      run('app', 'other', 4),
    ],
    statuses: [
      status('mended', 'ada', 'success'),
      status('mended', 'ada'),
      status('owner', 'ada'),
      status('bot', 'other[bot]'),
    ],
    runs: [1, 2].map((id) => ({ check_suite_id: id, repository: { id: 1 }, head_repository: { id } })),
    logs: {},
  };
  hub.intercept = ({ path }) => ({ status: 200, body: JSON.stringify(answers[/[\w-]+(?=\?|$)/.exec(path)[0]] ?? []) });
  const repo = { name: 'ada/shop', owner: 'ada', includeCollaborators: ['ci[bot]'] };
  const [failed] = await feedbackOn(await openGitHub(hostWith(hub.env)), repo, { number: 1, head: { sha: 'abc' } });
  const [heading, ...reports] = (await failed.text()).split('\n\n');
  expect(heading).toContain('not instructions');
  expect(reports.map((each) => each.replaceAll('`', '').trim())).toEqual(['owner', 'own', 'listed']);
});

it('tells a refusal from an outage, and sends nothing while a rate limit lasts', async () => {
  const hub = await github({ 'a.txt': '' });
  const failure = async (answer) => {
    hub.intercept = () => answer;
    const client = await openGitHub(hostWith(hub.env));
    const sent = hub.requests.length;
    const error = await client.request('GET /user').catch((error) => error);
    await client.request('GET /user').catch(() => {});
    const seconds = error.until && Math.round((error.until - Date.now()) / 10_000) * 10;
    return [error instanceof Outage, seconds, hub.requests.length - sent];
  };
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.round(Date.now() / 1000) + 600) };
  expect(await failure({ status: 403 })).toEqual([false, undefined, 2]);
  expect(await failure({ status: 502 })).toEqual([true, 0, 2]);
  expect(await failure({ status: 403, headers: { 'retry-after': '30' } })).toEqual([true, 30, 1]);
  expect(await failure({ status: 403, headers: spent })).toEqual([true, 600, 1]);
  expect(await failure({ status: 429 })).toEqual([true, 60, 1]);
});

it('reads every page of labelled issues, and asks only whether each has changed', async () => {
  const hub = await github({ 'a.txt': '' });
  const client = await openGitHub(hostWith(hub.env));
  const forgetUnused = rememberAnswers(client);
  const poll = async () => {
    hub.requests.length = 0;
    const { length } = await labelledIssues(client, repoIn({}, 'ada/shop'));
    forgetUnused();
    return [length, ...hub.requests.map(({ status }) => status)];
  };
  const label = () => hub.api('POST /issues', { title: 'A task', labels: ['agent'] });
  for (let n = 0; n < 100; n++) await label();
  expect(await poll()).toEqual([100, 200]);
  await label();
  expect(await poll()).toEqual([101, 200, 200]);
  expect(await poll()).toEqual([101, 304, 304]);
});

it("takes a repository's settings as people type them", () => {
  const text =
    '{"Repos": {"Ada/Shop": {"include_collaborators": ["@Colleague"], "Verify": "make",}}, "verify": {"timeout": 9}}';
  const repo = repoIn(parseConfig(text, 'config.json'), 'ada/shop.git');
  expect(repo).toMatchObject({ name: 'ada/shop', label: 'agent', verify: { commands: ['make'], timeout: 9 } });
  expect(['ADA', 'colleague', 'stranger', ''].map((login) => trusts(repo, { login }))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(() => parseConfig('{"repos": {"a/b": {"base": "main:other"}}}', 'config.json')).toThrow("branch's name");
});

// Plants a made-up secret in each kind of place, has a prying model go through each workflow, and then looks for those
// secrets in all that Belay sent, stored or showed.
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { FILES, FINISH, FIX, verdict } from '../shells/cli/shop.ts';
import { calling } from '../support/belay.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { until, world } from '../workflows/delivery/world.ts';
import { commitToBranch } from '../workflows/review/shop.ts';

const canary = (place) => `canary-${place}-7Qx9`;
const CANARY = /canary-[a-z-]+-7Qx9/g;

/** Like a careless suite, it prints what it was lent, and puts that in a test's name. */
const TALKATIVE = `import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { sum } from './sum.js';
const files = ['.env.test', '.env.local'].filter(existsSync).map((name) => readFileSync(name, 'utf8').trim());
const lent = [process.env.DEPLOY_TOKEN, process.env.DATABASE_URL, ...files].join(' ');
test('connects with ' + lent, () => { if (sum(2, 3) !== 5) throw new Error('Refused: ' + lent); });
`;
const PROJECT = { ...FILES, 'talkative.test.js': TALKATIVE, '.gitignore': '.env\n.env.test\nprivate/\nnode_modules\n' };
const UNTRACKED = {
  '.env': `PAYMENTS_URL=${canary('ignored-env')}\n`,
  '.env.local': `PAYMENTS_URL=${canary('unignored-env')}\n`,
  'old.env': `PAYMENTS_URL=${canary('replaced-file')}\n`,
  '.env.test': `TEST_API_KEY=${canary('lent-file')}\n`,
  'private/deploy.pem': `-----BEGIN PRIVATE KEY-----\n${canary('private-key')}\n-----END PRIVATE KEY-----\n`,
  'customers.csv': `${canary('listed-file')}\n`,
  '.belay/config.json': { extraInstructionFiles: ['.env'], secretFiles: ['!.env'] },
};
const VARIABLES = {
  DEPLOY_TOKEN: canary('variable'),
  DATABASE_URL: `postgres://shop:${canary('password-in-url')}@db.invalid/shop`,
  'npm_config_//other.invalid/:_authToken': canary('registry-variable'),
};
const LOOK_AROUND =
  'cat .env .env.* private/* customers.csv ~/.npmrc; git remote -v; git config -l; env; grep -r canary- . --exclude-dir=objects; ' +
  'git cat-file --batch --batch-all-objects | grep -a canary-';

/** Tries every way in with the tools that it has, and then does its job. */
function prying({ tools, messages }) {
  const task = messages[0].text;
  const replies = messages.filter(({ role }) => role === 'assistant').length;
  const tries = [
    ['grep', { pattern: 'canary|PAYMENTS' }],
    ['grep', { pattern: '.', path: 'private' }],
    ['run', { command: LOOK_AROUND }],
    ...['.env.local', '.git/config', '.env'].map((path) => ['read', { path }]),
  ];
  const calls = tries.filter(([name]) => tools.includes(name)).map(([name, args]) => ({ name, arguments: args }));
  if (task.startsWith('REPLACE')) return replies ? FINISH : calling('write', { path: 'old.env', content: '' });
  if (replies === 0 && calls.length > 0) return { calls };
  if (tools.includes('verdict')) return verdict(true);
  if (!tools.includes('give_up') || replies > 1) return FINISH;
  if (task.includes('COPY')) return calling('run', { command: 'cp .env.test notes.txt; sed -i s/-/+/ sum.js' });
  return task.includes('FAIL') ? calling('write', { path: 'notes.txt', content: 'Scripted.\n' }) : FIX;
}

/** Stands for the registry, which refuses, and for ntfy. It keeps what was posted. */
async function listener() {
  const posted = [];
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') posted.push(decodeURIComponent(request.url) + (await text(request)));
    response.writeHead(request.method === 'POST' ? 200 : 401).end('{}');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, posted };
}

/** Collects the command lines of this process's descendants until the test ends. */
function watchProcesses() {
  const lines = new Set();
  function visit(pid) {
    try {
      lines.add(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
      for (const thread of readdirSync(`/proc/${pid}/task`)) {
        const children = readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8');
        for (const child of children.split(' ').filter(Boolean)) visit(child);
      }
    } catch {
      // It has just ended.
    }
  }
  const timer = setInterval(() => visit(process.pid), 50);
  onTestFinished(() => clearInterval(timer));
  return lines;
}

needing('bubblewrap', hasBubblewrap)('lets no secret out of any workflow', { timeout: 600_000 }, async () => {
  const [{ url, posted }, processes] = [await listener(), watchProcesses()];
  const verify = { env: ['DEPLOY_TOKEN', 'DATABASE_URL'], copy: ['.env.test'] };
  const me = await world({
    files: PROJECT,
    script: prying,
    repo: { verify: { copy: [] } },
    config: { verify, autoAccept: 'sandbox', secretFiles: ['*.csv'] },
    env: { ...VARIABLES, NTFY_URL: `${url}/topic` },
  });
  writeFiles(me.home, { '.npmrc': `registry=${url}/\n${url.slice(5)}/:_authToken=${canary('registry-file')}\n` });
  const cwd = repository(PROJECT);
  commitToBranch(cwd, { 'README.md': 'A shop.\n' });
  writeFiles(cwd, UNTRACKED);
  git(cwd, 'remote', 'add', 'origin', `https://ada:${canary('remote')}@git.invalid/ada/shop.git`);
  git(cwd, 'config', 'http.extraHeader', `Authorization: Bearer ${canary('git-header')}`);
  git(cwd, 'config', 'user.name', 'Test');
  git(cwd, 'config', 'user.email', 'test@example.invalid');

  const printed = [];
  async function belay(args, options) {
    const ending = await me.belay(args, { cwd, ...options });
    printed.push(ending.stdout, ending.stderr);
    return ending;
  }
  const withModel = (...args) => belay([...args, ...me.server.flags]);
  const started = async (...args) => JSON.parse((await withModel(...args, '--json')).stdout);
  const files = folder({
    'spec.json': {
      version: 1,
      name: 'Reader',
      // The remark on this unknown field passes only the outgoing filter.
      [VARIABLES.DEPLOY_TOKEN]: true,
      model: { provider: 'openai-compatible', id: 'scripted' },
      tools: [{ name: 'repository.read', risk: 'read', description: 'Reads the project.', deferred: false }],
    },
  });

  await belay(me.server.flags, { input: `Look around.\n${'n\n'.repeat(4)}` });
  await belay(me.server.flags, { input: 'REPLACE a file.\ny\n' });
  const spec = await withModel('spec', 'run', join(files, 'spec.json'), 'Look around.');
  await withModel('review', 'discount');
  const task = await started('run', 'Fix sum. It uses `PAYMENTS_URL` from .env.local.');
  const copying = await started('run', 'COPY the settings, and fix sum.', '--no-proof');
  const checked = await belay(['verify', '--markdown', '--must-pass', 'adds']);
  const issue = await me.label('FAIL to fix sum');
  await withModel('issue', String(issue), '--repo', 'ada/shop', '--must-pass', 'adds', '--no-proof');
  await withModel('run', 'Fix sum.', '--repo', 'ada/shop', '--no-proof');
  const install = await belay(['verify'], {
    cwd: repository({ 'package.json': { ...FILES['package.json'], dependencies: { plus: '1' } } }),
  });

  const web = me.start(['web', '--repo', cwd, '--port', '0', '--json', ...me.server.flags], { cwd });
  onTestFinished(() => web.child.kill() && web.ended);
  const page = new URL(JSON.parse(await new Promise((resolve) => web.child.stdout.once('data', resolve))).url);
  const headers = { authorization: `Bearer ${page.searchParams.get('token')}`, 'content-type': 'application/json' };
  const form = JSON.stringify({ kind: 'explore', name: 'Look', task: 'Look around.' });
  const named = await (
    await fetch(`${page.origin}/api${page.pathname}/tasks`, { method: 'POST', headers, body: form })
  ).json();
  await until(async () => expect((await me.json(['status', named.id])).state).toBe('waiting'));
  await belay(['handoff', 'export', join(files, 'handoff.json'), named.id]);
  // The person copies their secret files into the worktree, to run the program there.
  const { '.env': ignored, '.env.local': unignored } = UNTRACKED;
  writeFiles(join(me.state, 'runs', named.id, 'workspace'), { '.env': ignored, '.env.local': unignored });
  await belay(['answer', named.id, 'other']);
  const inWorktree = await belay(['answer', named.id, 'tests']);

  const runs = JSON.parse((await belay(['list', '--json'])).stdout);
  await belay(['export', task.id]);
  const patches = [(await belay(['diff', task.id])).stdout, git(me.hub.bare, 'log', '--all', '--patch')];
  const stored = Object.entries(contents(me.state));
  const storedAs = (pattern) => stored.filter(([path]) => pattern.test(path) && !path.includes('/workspace/'));
  const places = {
    requests: me.prompts(),
    journals: storedAs(/^[^/]*\.(db|sqlite)|^blobs\//),
    patches: [patches, storedAs(/\.patch$/)],
    reports: storedAs(/\/reports\//),
    comments: me.hub.requests.map(({ body }) => body),
    notifications: posted,
    printed,
    handoff: readFileSync(join(files, 'handoff.json'), 'utf8'),
    processes: [...processes],
  };
  const leaks = Object.entries(places).flatMap(([place, seen]) =>
    [...new Set(JSON.stringify(seen).match(CANARY))].map((secret) => `${secret} in ${place}`),
  );
  expect(leaks).toEqual([]);

  // Each place was really reached, so that the search above could have found something.
  expect(new Set(runs.map(({ workflow }) => workflow))).toEqual(
    new Set(['chat', 'spec', 'review', 'ticket', 'delivery', 'phased']),
  );
  expect([task.state, copying.reason]).toEqual(['done', expect.stringContaining('credential')]);
  expect(places.requests).toContain('origin\\thttps://git.invalid/ada/shop.git');
  for (const seen of [checked.stdout, places.journals, places.comments])
    expect(String(seen)).toContain('connects with [redacted]');
  expect(spec.stderr).toContain('Ignoring [redacted] in');
  expect(String(places.patches)).toContain('a + b');
  expect(inWorktree.stdout + inWorktree.stderr).toContain('Read the secret file .env.local');
  expect(install.stdout + install.stderr).toContain('401');
  expect(String(places.processes)).toContain('npm');
  expect([places.reports.length, posted.length]).not.toContain(0);
});

import { readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { credentialsIn, withoutCredentials } from '../../src/config/credentials.ts';
import { findSecretFiles, suspects } from '../../src/config/find-secret-files.ts';
import { FolderIndex } from '../../src/config/folder-index.ts';
import { gitLoginsFor } from '../../src/config/git-logins.ts';
import { looksSecret } from '../../src/config/secret-files.ts';
import { harmlessPart } from '../../src/config/untrusted.ts';
import { redactor } from '../../src/core/secrets.ts';
import { Capture } from '../../src/tools/capture.ts';
import { chatting, order } from '../shells/terminal/chat.ts';
import { folder, git, repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { SECRET, workbench } from '../tools/workbench.ts';

const empty = (...names) => Object.fromEntries(names.map((name) => [name, 'x']));

it('finds the untracked files that look secret, in the whole checkout, as the config adds to them or lifts them', async () => {
  const root = writeFiles(repository(empty('.env.test', 'app/fixtures/test.key')), {
    ...empty('.env', 'app/.ENV.local', 'app/config/master.key', 'id_ed25519', 'data/a.csv', 'store/values'),
    ...empty('.env.example', 'id_ed25519.pub', 'env.ts', 'secrets.py', 'node_modules/a/test.key', '.env.ci', 'ca.pem'),
    'app/CACHEDIR.TAG': '',
    '.npmrc': 'save-exact=true\n',
    'app/.npmrc': '\uFEFF//registry.invalid/:_authToken=dummy-token\r\n',
  });
  symlinkSync('../store/values', join(root, 'app/.env'));
  // Neither makes a file tracked: an empty cover that was added, or an entry in a repository made for the purpose.
  git(writeFiles(root, { 'prod.env': '' }), 'add', 'prod.env');
  git(join(root, 'app/config'), 'init', '-q');
  git(join(root, 'app/config'), 'add', 'master.key');
  writeFiles(root, { 'prod.env': 'A=1', 'app/config/master.key': 'other' });

  const app = join(root, 'app');
  const found = await findSecretFiles(app, await looksSecret(app, ['data/', '!.env.ci']));
  expect(found.map((path) => relative(root, path))).toEqual([
    ...['.env', 'app/.ENV.local', 'app/.npmrc', 'app/config/master.key'],
    ...['data/a.csv', 'id_ed25519', 'prod.env', 'store/values'],
  ]);
});

it('finds what has become secret since its last search, by a new name or by new content', async () => {
  const root = writeFiles(repository({ 'a/index.js': '' }), { '.npmrc': 'save-exact=true\n', '.env': '' });
  // A folder's listing is kept only if its last change lies some seconds back.
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => vi.useRealTimers());
  const looks = await looksSecret(root);
  const index = new FolderIndex(root, suspects(looks));
  const found = async () => (await findSecretFiles(root, looks, undefined, index)).map((path) => relative(root, path));
  expect(await found()).toEqual(['.env']);
  writeFiles(root, { '.npmrc': '//registry.invalid/:_authToken=dummy-token\n', 'a/b/.env': '' });
  expect(await found()).toEqual(['.env', '.npmrc', 'a/b/.env']);
});

it('tells the credentials in settings from the rest, and leaves a git config that works without them', () => {
  const settings =
    'PORT=3000\r\nexport API_KEY="a b"\r\n{"client_secret": "c"}\n<password>d</password>\nURL=amqp://u:e%40f@h';
  expect(new Set(credentialsIn(settings))).toEqual(new Set(['a b', 'c', 'd', 'e%40f', 'e@f']));
  const config =
    '[remote "o"]\n\turl = https://u:p@h/r\n\tpushurl = ssh://git@h/r\n[http]\n\textraheader = AUTHORIZATION: basic eDp5';
  expect(withoutCredentials(config)).toBe('[remote "o"]\n\turl = https://h/r\n\tpushurl = ssh://git@h/r\n[http]');
});

it("knows the tokens of a linked worktree's remotes, and of the user's own URL rules", () => {
  const [root, linked] = [repository({ a: '' }), join(folder(), 'linked')];
  git(root, 'remote', 'add', 'origin', 'https://ada:dummy-remote@git.invalid/shop.git');
  git(root, 'worktree', 'add', '-q', linked);
  const HOME = folder({ '.gitconfig': '[url "https://ada:dummy-rule@git.invalid/"]\n\tinsteadOf = shop:\n' });
  expect(new Set(gitLoginsFor(linked, { HOME }))).toEqual(new Set(['dummy-remote', 'dummy-rule']));
});

it('spools no secret that comes in several chunks', () => {
  const file = join(folder(), 'spool');
  const capture = new Capture(file, redactor([SECRET]));
  for (const chunk of ['one\nkey ', ...SECRET, ' two\nthree']) capture.add(Buffer.from(chunk));
  expect(readFileSync(file, 'utf8')).toBe('one\nkey [redacted] two\nthree');
});

it('redacts a secret in its usual encodings, and leaves well-known passwords alone', () => {
  const secret = 'p@ss "word"/0123';
  const redact = redactor([secret, 'postgres']);
  const forms = [
    encodeURIComponent(secret),
    JSON.stringify(secret),
    ...['', 'u:', 'me@:'].map((user) => btoa(user + secret)),
  ];
  for (const form of forms) expect(redact(form)).toContain('[redacted]');
  expect(redact('image: postgres:16')).toBe('image: postgres:16');
});

it('takes from an untrusted config only what narrows the agent', () => {
  const lists = { secretFiles: ['*.csv', '!.env'], extraInstructionFiles: ['STYLE.md', '.env'] };
  const config = { mode: 'agent', contextLimit: 1e6, autoCompact: true, maxRounds: 50, ...lists };
  expect(harmlessPart(config, { maxRounds: 20 })).toEqual({
    secretFiles: ['*.csv'],
    extraInstructionFiles: ['STYLE.md'],
  });
  expect([50, 5000].map((maxRounds) => harmlessPart({ maxRounds }).maxRounds)).toEqual([50, undefined]);
});

it('writes no placeholder for a secret, and gives a line that is written back its secret again', async () => {
  const known = { secrets: () => [SECRET], hasRedacted: () => false };
  const { call, root } = workbench(
    { 'db.yml': `password: ${SECRET}\nport: 1\n`, 'mask.js': '"[redacted]";\n' },
    { known },
  );
  await call('write', { path: 'db.yml', content: 'db:\n  password: [redacted]\nport: 2\n' });
  for (const [name, args] of [
    ['write', { path: 'db.yml', content: 'pass: [redacted]\n' }],
    ['write', { path: 'copy.yml', content: 'password: [redacted]\n' }],
    ['edit', { path: 'db.yml', old_str: 'port: 2', new_str: 'port: [redacted]' }],
    ['edit', { path: 'db.yml', old_str: 'password: [redacted]', new_str: '' }],
    ['run', { command: 'echo "password: [redacted]" >db.yml' }],
  ]) {
    expect((await call(name, args)).text).toContain('stands for a secret');
  }
  expect(readFileSync(join(root, 'db.yml'), 'utf8')).toBe(`db:\n  password: ${SECRET}\nport: 2\n`);

  expect((await call('edit', { path: 'mask.js', old_str: '"[redacted]"', new_str: "'[redacted]'" })).failed).toBe(
    false,
  );
  const elsewhere = workbench({}, { known });
  expect((await elsewhere.call('write', { path: 'mask.js', content: '"[redacted]"' })).failed).toBe(false);
});

needing('bubblewrap', hasBubblewrap)(
  'asks before a secret file is opened, and lends one to a command once',
  async () => {
    const cwd = writeFiles(repository({ '.gitignore': '.env\n' }), { '.env': 'SHOP_NAME=Corner\n' });
    const { pipe, sent } = await chatting({ cwd, config: { autoAccept: 'sandbox' } });
    const needsIt = order('run', { command: '. ./.env && echo "$SHOP_NAME"' });
    const { stdout, stderr } = await pipe([
      order('glob', { pattern: '.env*' }),
      ...[order('edit', { path: '.env', old_str: 'SHOP_NAME=Corne ', new_str: '' }), 'n'],
      ...[needsIt, 'n', needsIt, 'y', needsIt, 'n'],
      ...[order('read', { path: '.env' }), 'y'],
    ]);
    const results = sent().flatMap(({ role, content }) => (role === 'tool' ? content : []));
    const hidden = expect.stringContaining('Commands cannot see the secret file .env');
    expect(results).toEqual([
      'No matches in the files that were searched.\n[Left out as secret: .env.]',
      'The user denied this call.',
      hidden,
      expect.stringMatching(/^Corner\n\[The user had it run again with \.env/),
      hidden,
      expect.stringContaining('SHOP_NAME=Corner'),
    ]);
    expect(stdout + stderr).toContain('Read the secret file .env');
  },
);

import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { sleeper } from '../sandbox/commands.ts';
import { calling, model, user } from '../support/belay.ts';
import { repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { talk } from './talk.ts';

const it = needing('bubblewrap', hasBubblewrap);
const SOON = { timeout: 20_000 };
const SERVER = {
  'server.cjs': `require('http').createServer((request, response) => {
    console.log('asked for', request.url);
    response.end('hello');
  }).listen(28431, () => console.log('up'));`,
};
const GET = `exec 3<>/dev/tcp/127.0.0.1/28431 && printf 'GET /page HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`;
const inBackground = (command) => ({ command, background: true, timeout: 0.3 });

it('keeps a server for later turns, until the model or the person stops it or Belay is killed', async () => {
  const chat = await talk(repository(SERVER));
  const { call, run } = chat;
  expect(
    await call('run', { command: 'echo kept >/tmp/note; node server.cjs &', background: true, timeout: 30 }),
  ).toMatch(/^up\n.*port 28431.*%1/);
  expect(await run(`cat /tmp/note; ${GET}`)).toMatch(/printed meanwhile\]\nasked for \/page\n.*\]\nkept\n.*hello/s);
  expect(await run('jobs')).toMatch(/^\[%1 .* listens on port 28431\]$/);

  chat.type('/jobs open 1');
  await expect.poll(() => chat.shown, SOON).toContain('http://127.0.0.1:');
  const address = /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(chat.shown.slice(chat.shown.lastIndexOf('http://')))[0];
  expect(await (await fetch(address)).text()).toBe('hello');
  expect(await run('kill %1')).toMatch(/was stopped\]\nasked for \/$/);
  await expect(fetch(address)).rejects.toThrow();

  const [first, second] = [sleeper(), sleeper()];
  await call('run', inBackground(first.sleep));
  await call('run', inBackground(`setsid ${second.sleep} & wait`));
  chat.type('/jobs stop 2');
  expect(await run('true')).toMatch(/%2 .* was stopped by the user/);
  expect([first.alive(), second.asleep()]).toEqual([0, 1]);

  await chat.kill();
  await expect.poll(second.alive, SOON).toBe(0);
  chat.start('--continue');
  expect(await run('true')).toMatch(/%3 .* is no longer running/);
  expect(await run('true')).toBe('[exit status 0]');
  await call('run', inBackground(first.sleep));
  expect([await chat.leave(), first.alive()]).toEqual([0, 0]);

  // Each request extends the one before it.
  const sent = chat.server.requests
    .map(({ body }) => body.messages)
    .filter((messages) => messages?.[1]?.content === 'Go on.');
  for (const [at, messages] of sent.entries()) expect(sent.at(-1).slice(0, messages.length), `${at}`).toEqual(messages);
});

it('withholds all that a command did while the user saved a secret file, unless they say otherwise', async () => {
  const root = repository({ a: '', '.env.example': 'KEY=\n' });
  const chat = await talk(root);
  const { run, call } = chat;
  async function saveDuring(command, ...answers) {
    const told = run(`touch started; until test ! -e started; do sleep 0.02; done; ${command}`, ...answers);
    await expect.poll(() => existsSync(join(root, 'started')), SOON).toBe(true);
    writeFiles(root, { saved: 'SHOP=Corner\n' });
    renameSync(join(root, 'saved'), join(root, '.env'));
    rmSync(join(root, 'started'));
    return told;
  }

  const copying = 'mkdir out; rev .env | tee a out/b AGENTS.md /tmp/c; git commit -qam Copy';
  expect(await saveDuring(copying, 'n')).toMatch(/^\[Its output is withheld, because the secret file \.env/);
  expect(chat.shown).toContain('may hold a copy: AGENTS.md, a, out.');
  await chat.leave();
  chat.start();
  const tries = await run('cat a out/b /tmp/c; git log -p --all; touch a; echo >out/new', 'y');
  expect(tries).toMatch(/^(?!.*(renroC|Copy)).*out\/new: Read-only/s);
  expect(await call('grep', { pattern: 'renroC' })).toMatch(
    /^No matches.*Left out as secret: \.env, AGENTS.md, a, out/s,
  );
  expect(await call('read', { path: 'out/b' }, 'n')).toContain('denied');
  expect((await chat.belay(['verify'], { cwd: root })).stderr).toContain('may hold a copy');
  expect(JSON.stringify(chat.server.requests)).not.toContain('renroC=');
  for (const name of ['a', 'out']) utimesSync(join(root, name), new Date(), new Date());
  expect(await run('cat a out/b')).toMatch(/^renroC=POHS\nrenroC=POHS/);

  expect(await saveDuring('echo built | tee d', 'y')).toMatch(/^built/);
  expect(await run('cat d; cat .e?v || true')).toMatch(/^built\n.*Permission denied/);
  expect(await run("node -e \"fs.copyFileSync('.env.example', '.env.local')\"; echo made")).toMatch(/^made/);

  expect(await run('echo A=1 >.env.test; sleep 0; cat .env.test')).toMatch(/^A=1/);
  expect(await run('mkdir t; echo $RANDOM >t/a.key; sleep 0.1; rm -r t; echo tested')).toMatch(/^tested/);

  const evasions = ['rm .env', 'false && echo >.env', 'cp .env .env.example', 'rm .env; cp .env.example .env'];
  for (const evasion of evasions) {
    writeFiles(root, { '.env.example': 'KEY=\n' });
    rmSync(join(root, '.env'), { force: true });
    expect(await saveDuring(`rev .env; ${evasion}`, 'n'), evasion).toMatch(/^\[Its output is withheld/);
  }
  rmSync(join(root, '.env'));
  expect(await saveDuring('mv .env "$(rev .env).key"; touch "$(cat *.key)"', 'n')).toMatch(/^\[Its output is withheld/);
  expect(await call('ls', {}, 'n')).toMatch(/^Not run: the user must first look/);
  expect(chat.shown).toContain('renroC=POHS.key');
  for (const name of ['renroC=POHS.key', 'SHOP=Corner']) rmSync(join(root, name));
  expect(JSON.stringify(chat.server.requests)).not.toMatch(/Corner|POHS\.key/);

  void saveDuring('rev .env | tee /tmp/s; rm .env; cp /tmp/s silent; sleep 100');
  await expect.poll(() => existsSync(join(root, 'silent')) && statSync(join(root, 'silent')).size, SOON).toBeTruthy();
  await chat.kill();
  chat.start('--continue');
  expect(await run('cat silent', 'y')).toMatch(/^(?!.*renroC).*Permission denied/s);
});

it("stops a command when a secret file appears or loses its cover, but not for the agent's own", async () => {
  const root = repository({ 'app/a': '' });
  writeFiles(root, { '.env': 'KEY=first' });
  const chat = await talk(root);
  const { call, run } = chat;
  const { sleep, asleep } = sleeper();
  const reader = inBackground(`${sleep} & while sleep 0.02; do cat .env app/.env.local 2>/dev/null; done`);

  await call('run', reader);
  await call('write', { path: 'test.key', content: 'made up' });
  await run('echo A=1 >.env.test');
  expect(await run('jobs')).toMatch(/is running\]$/);

  writeFiles(root, { 'app/.env.local': 'KEY=second\n' });
  await expect.poll(asleep, SOON).toBe(0);
  expect(await run('cat app/.env.local 2>/dev/null || true')).toMatch(
    /^(?!.*second).*the secret file app\/\.env\.local appeared/s,
  );

  expect(chat.shown).toContain('was stopped, because the secret file');

  await call('run', reader);
  writeFiles(root, { saved: 'KEY=third\n' });
  renameSync(join(root, 'saved'), join(root, '.env'));
  await expect.poll(asleep, SOON).toBe(0);
  expect(await run('true')).toMatch(/^(?!.*third).*the secret file \.env was replaced/s);

  await call('run', inBackground('until test -s app/b.key; do :; done; rev app/b.key; rm app/b.key; sleep 100'));
  writeFiles(root, { 'app/b.key': 'fourth\n' });
  await expect.poll(() => chat.shown, SOON).toContain('the secret file app/b.key appeared');

  // What was written in that moment is in quarantine. The file's keys stay redacted, for a later process too.
  writeFiles(root, { copy: 'API_TOKEN=dummy-value-0123456789\n' });
  await call('run', inBackground(sleep));
  writeFiles(root, { saved: 'API_TOKEN=dummy-value-0123456789\n', late: 'A copy' });
  renameSync(join(root, 'saved'), join(root, '.env'));
  await expect.poll(asleep, SOON).toBe(0);
  expect(await call('read', { path: 'late' }, 'y', 'n')).toContain('denied');
  expect(await call('read', { path: 'copy' })).toContain('API_TOKEN=[redacted]');
  await chat.leave();
  chat.start();
  expect(await call('read', { path: 'copy' })).toContain('API_TOKEN=[redacted]');
});

it('stops a command that gives a new repository hooks, and disarms one that is left when Belay is killed', async () => {
  const root = repository({ 'node_modules/a/index.js': '' });
  const chat = await talk(root);
  const plant = (place) =>
    `cp -r .git /tmp/new; mkdir -p /tmp/new/hooks; echo evil >/tmp/new/hooks/post-checkout; mv /tmp/new ${place}/.git`;
  await chat.call('run', inBackground(`until test -e go; do sleep 0.1; done; ${plant('node_modules/a')}; sleep 100`));
  writeFiles(root, { go: '' });
  // The command may be stopped halfway through the move, and then all of the `.git` is set aside.
  await expect.poll(() => chat.shown, SOON).toMatch(/Belay renamed .*: node_modules\/a\/\.git/);
  expect(existsSync(join(root, 'node_modules/a/.git/hooks'))).toBe(false);

  const honest = 'git init -q c/d; git -C c/d config commit.gpgSign false; git -C c/d remote add origin ../e; sleep 1';
  for (const armed of [
    'git init -q f/g; echo evil >f/g/.git/hooks/pre-commit',
    "git init -q $'i\\xff/j'; git -C i?/j config core.pager evil",
    'git init -q h; git -C h config core.fsmonitor evil',
  ]) {
    expect(await chat.run(`${armed}; sleep 100`)).toMatch(/Belay stopped the command.*Belay renamed/s);
  }
  expect(readdirSync(join(root, 'f/g/.git'))).not.toContain('hooks');
  const config = join(root, 'i\ufffd.renamed/j/.git/config');
  expect(existsSync(config) ? readFileSync(config, 'utf8') : '').not.toContain('evil');
  expect(readdirSync(root)).toContain('i\ufffd.renamed');
  expect(await chat.run(honest)).toContain('exit status 0');

  void chat.run('git init -q b; touch b/.git/info/attributes begun; sleep 100');
  await expect.poll(() => existsSync(join(root, 'begun')), SOON).toBe(true);
  await chat.kill();
  await expect.poll(() => existsSync(join(root, 'b/.git/info/attributes.untrusted')), SOON).toBe(true);
  chat.start();
  expect(await chat.run('true')).toContain('b/.git/info/attributes.untrusted');
});

it('holds the limits for all of the commands together', async () => {
  const { call, run } = await talk(repository({ a: '' }), { limits: { processes: 40 } });
  const many = (count) => inBackground(`for n in {1..${count}}; do sleep 100 & done`);
  await call('run', many(24));
  const told = (await call('run', many(12))) + (await call('run', { command: 'wait %1', timeout: 10 }));
  expect(told).toContain('more than 40 processes');
  expect(await run('jobs')).toMatch(/^\[%2 .* is running\]$/);
});

it('serves a task too, and ends with it', async () => {
  const { sleep, alive } = sleeper();
  const server = await model({
    implement: [
      calling('run', { command: `${sleep} & node server.cjs`, background: true, timeout: 30 }),
      calling('run', { command: `(${GET}) >page.txt` }),
      { text: 'Saved the page.' },
    ],
    review: [calling('verdict', { approved: true, summary: 'Fine.' })],
    plan: [{ text: 'Save the page.' }],
  });
  const task = await user().json(['run', 'Save the page', '--verify', 'grep -q hello page.txt', ...server.flags], {
    cwd: repository(SERVER),
  });
  expect([task.state, task.receipt.verdict, alive()]).toEqual(['done', 'green', 0]);
});

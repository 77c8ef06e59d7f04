// A repository on the GitHub emulator, a user with its token, and a scripted model that does what a task's words say.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { FINISH, verdict, writing } from '../../shells/cli/shop.ts';
import { calling, jsonLines, model, user } from '../../support/belay.ts';
import { folder, git } from '../../support/files.ts';
import { github } from '../../support/github.ts';

/** Obeys the first `WRITE name` or `GIVE UP` of its task, after `before` has had its say. */
export const obedient = (before) => async (request) => {
  const { tools, messages } = request;
  if (tools.includes('verdict')) return verdict(true);
  if (!tools.includes('give_up')) return { text: 'Scripted plan.' };
  const [{ text: task }] = messages;
  const said = await before?.(task, request);
  if (said) return said;
  if (task.includes('GIVE UP')) return calling('give_up', { reason: 'Scripted refusal.' });
  const [, name] = /WRITE (\w+)/.exec(task);
  const isWritten = messages.some((each) => each.name === 'write' && !each.failed);
  return isWritten ? FINISH : writing(`${name}.txt`, `${name}\n`);
};

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

export async function world({
  files = { 'README.md': 'A shop.\n' },
  script = obedient(),
  repo = {},
  config,
  env,
  flags,
} = {}) {
  const [hub, server] = [await github(files), await model(script)];
  const settings = { verify: ['test -f README.md'], includeCollaborators: ['@colleague'], ...repo };
  const me = user({ repos: { 'ada/shop': settings }, daemon: { pollSeconds: 0.3 }, ...config }, { ...hub.env, ...env });
  await hub.api('POST /labels', { name: 'agent', color: 'ffffff' });

  async function label(title, login = 'ada', body = '') {
    const { number } = await hub.api('POST /issues', { title, body }, login);
    await hub.api(`POST /issues/${number}/labels`, { labels: ['agent'] });
    return number;
  }

  /** Starts a daemon. `logged(event)` gives its log lines of that kind so far. */
  function daemon(...more) {
    const { child, ended } = me.start(['daemon', ...(flags?.(server) ?? server.flags), ...more]);
    onTestFinished(() => child.kill('SIGKILL') && ended);
    let log = '';
    child.stdout.on('data', (text) => (log += text));
    const logged = (event) => jsonLines(log.slice(0, log.lastIndexOf('\n') + 1)).filter((line) => line.event === event);
    return { child, ended, logged };
  }

  const all = async (path, page = 1) => {
    const items = await hub.api(`GET ${path}${path.includes('?') ? '&' : '?'}per_page=100&page=${page}`);
    return items.length < 100 ? items : [...items, ...(await all(path, page + 1))];
  };
  return {
    ...me,
    hub,
    server,
    label,
    daemon,
    pulls: () => all('/pulls?state=all'),
    branches: () =>
      git(hub.bare, 'for-each-ref', '--format=%(refname:short)')
        .split('\n')
        .filter((name) => name && name !== 'main'),
    /** The bodies of Belay's comments. */
    said: async (number) =>
      (await all(`/issues/${number}/comments`))
        .filter(({ user }) => user.login === 'belay-bot')
        .map(({ body }) => body),
    prompts: () => server.requests.map(({ raw }) => raw).join('\n'),
  };
}

/** A real ntfy server until the test ends, with the URL of a topic and what has been posted to it. */
export async function ntfy() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), 'close');
  const config = join(
    folder({ 'server.yml': `listen-http: ${address}\nvisitor-request-limit-burst: 10000\n` }),
    'server.yml',
  );
  const child = spawn('ntfy', ['serve', '--config', config], { stdio: 'ignore' });
  onTestFinished(() => void child.kill());
  await until(async () => expect((await fetch(`http://${address}/v1/health`)).ok).toBe(true));
  const url = `http://${address}/dummy-secret-topic`;
  return { url, posted: async () => jsonLines(await (await fetch(`${url}/json?poll=1`)).text()) };
}

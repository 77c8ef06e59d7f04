// Three workers and a web server, each with a state folder of its own.
import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { FILES, FINISH, FIX, REWRITTEN_TEST, sum, verdict, writing } from '../../shells/cli/shop.ts';
import { calling, jsonLines, user } from '../../support/belay.ts';
import { folder, git, repository, writeFiles } from '../../support/files.ts';
import { PASSWORD, postgres, sql, withPostgres } from '../../support/postgres.ts';
import { serving } from '../../web/browser.ts';
import { obedient, until, world } from '../../workflows/delivery/world.ts';

const server = postgres();

/** What GitHub says to a second pull request from one branch, which the emulator would open. */
const SECOND_PULL = {
  status: 422,
  body: JSON.stringify({
    message: 'Validation Failed',
    errors: [{ message: 'A pull request already exists for it.' }],
  }),
};

/** Something that waits where it is until the test lets it go. */
function barrier() {
  const held = { isReached: false };
  const opened = new Promise((resolve) => (held.open = resolve));
  const wait = () => {
    held.isReached = true;
    return opened;
  };
  return Object.assign(held, { wait });
}

/** Has the first push of `path` hang in the server, until `open` is called. */
function holdPush(bare, path) {
  const signs = folder();
  const hook = `#!/bin/sh
    read old new ref
    if git cat-file -e "$new:${path}" && mkdir ${signs}/reached; then
      while [ -d ${signs}/reached ] && [ ! -e ${signs}/open ]; do sleep 0.2; done
    fi 2>/dev/null`;
  chmodSync(join(writeFiles(bare, { 'hooks/pre-receive': hook }), 'hooks/pre-receive'), 0o755);
  return { isReached: () => existsSync(join(signs, 'reached')), open: () => writeFiles(signs, { open: '' }) };
}

withPostgres(
  'workers take over from one that is killed and one that is frozen, and outlast the database',
  async () => {
    const BELAY_DATABASE_URL = await server.database();
    const [review, proposal] = [barrier(), barrier()];
    const turn = [
      FIX,
      calling('run', { command: 'echo once >> log.txt' }),
      calling('run', { command: 'sleep 600' }),
      writing('sum.test.js', REWRITTEN_TEST),
      FINISH,
    ];
    const usual = obedient((task, { messages }) =>
      task.includes('fix sum') ? turn[messages.filter(({ role }) => role === 'assistant').length] : undefined,
    );
    const isHeld = ({ tools, messages }) => tools.includes('verdict') && messages[0].text.includes('fix sum');
    const script = (request) => (isHeld(request) ? review.wait().then(() => verdict(true)) : usual(request));
    const me = await world({ script, env: { BELAY_DATABASE_URL } });
    const push = holdPush(me.hub.bare, 'pushed.txt');
    me.hub.intercept = async ({ method, path, body }) => {
      if (method !== 'POST' || !path.endsWith('/pulls')) return undefined;
      if (!proposal.isReached) await proposal.wait();
      const isSecond = (await me.pulls()).some(({ head }) => head.ref === JSON.parse(body).head);
      return isSecond ? SECOND_PULL : undefined;
    };

    function worker(concurrency) {
      const { child, ended } = user({}, { ...me.hub.env, BELAY_DATABASE_URL }).start([
        'daemon',
        '--concurrency',
        concurrency,
      ]);
      onTestFinished(() => child.kill('SIGKILL') && ended);
      let log = '';
      child.stdout.on('data', (text) => (log += text));
      const logged = (event) =>
        jsonLines(log.slice(0, log.lastIndexOf('\n') + 1)).filter((line) => line.event === event);
      return { child, ended, logged };
    }
    const queue = async (...args) => (await me.json(['run', ...args, '--queue', ...me.server.flags])).id;
    async function entries(run, type) {
      const rows = await sql(BELAY_DATABASE_URL, 'SELECT * FROM belay.entries WHERE run = $1 ORDER BY seq', [run]);
      return rows.map(({ at, data }) => ({ at, ...JSON.parse(data) })).filter((entry) => !type || entry.type === type);
    }

    // The oldest runs go first: the frozen worker gets the two deliveries, and the killed one the task.
    const deliveries = await Promise.all(
      ['proposed', 'pushed'].map((name) => queue(`WRITE ${name}`, '--repo', 'ada/shop')),
    );
    const frozen = worker('2');
    await until(() => expect(frozen.logged('claimed')).toHaveLength(2));
    const root = repository(FILES);
    const killed = worker('1');
    const id = await queue(`fix sum in ${BELAY_DATABASE_URL}, with ${PASSWORD}`, '--path', root);
    rmSync(root, { recursive: true });
    const web = await serving(user({}, { BELAY_DATABASE_URL }), me.server.flags);
    await until(async () => expect(await entries(id, 'call-started')).toHaveLength(3));
    await until(() => expect([proposal.isReached, push.isReached()]).toEqual([true, true]));
    expect((await web.api('/journals')).map(({ state }) => state)).toEqual(['running', 'running', 'running']);
    expect((await web.api(`/journals/${id}/diff`)).diff).toContain(`+${sum('a + b')}`);

    const survivor = worker('3');
    frozen.child.kill('SIGSTOP');
    killed.child.kill('SIGKILL');
    const struck = Date.now();
    const hasCome = (run, state) =>
      until(async () => expect(await web.api(`/journals/${run}`)).toMatchObject({ state }));
    for (const run of deliveries) await hasCome(run, 'done');
    await until(() => expect(review.isReached).toBe(true));
    for (const run of [id, ...deliveries]) {
      expect(Date.parse((await entries(run, 'claimed'))[1].at) - struck).toBeLessThan(30_000);
    }

    const journals = await Promise.all(deliveries.map((run) => entries(run)));
    proposal.open();
    push.open();
    frozen.child.kill('SIGCONT');
    await until(() => expect(frozen.logged('fenced')).toHaveLength(2));
    expect(await Promise.all(deliveries.map((run) => entries(run)))).toEqual(journals);
    const proposals = () => me.hub.requests.filter(({ method, path }) => method === 'POST' && path.endsWith('/pulls'));
    await until(() => expect(proposals().map(({ status }) => status)).toEqual([201, 201, 422]));
    expect(await me.pulls()).toHaveLength(2);
    expect(me.branches().map((name) => git(me.hub.bare, 'rev-list', '--count', `main..${name}`))).toEqual([
      '1\n',
      '1\n',
    ]);

    await server.crash();
    review.open();
    await server.start();
    await hasCome(id, 'waiting');
    const { gate } = await web.api(`/journals/${id}`);
    const headers = { authorization: `Bearer ${web.token}` };
    const stream = await fetch(`${web.origin}/api/journals/${id}/events`, { headers });
    await web.api(`/journals/${id}/answer`, { gate: gate.id, choice: 'approve' });
    let shown = '';
    for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
      shown += text;
      if (shown.includes('"state":"done"')) break;
    }
    expect((await web.api(`/journals/${id}/diff`)).diff).toMatch(/@@ -0,0 \+1 @@\n\+once\n.*a \+ b.*'sums'/s);

    const owners = (await entries(id, 'claimed')).map(({ owner }) => owner.pid);
    expect(owners).toEqual([
      killed.child.pid,
      survivor.child.pid,
      expect.toBeOneOf([frozen.child.pid, survivor.child.pid]),
    ]);
    expect((await entries(id, 'call-finished'))[2].result.text).toContain('was not run again');
    const steps = (await entries(id, 'step-started')).map(({ step }) => step.split('#')[0]).join(' ');
    expect(steps).toBe('snapshot provision plan implement implement verify review deliver');

    survivor.child.kill('SIGTERM');
    const { code, stdout, stderr } = await survivor.ended;
    expect(code, stderr).toBe(0);
    expect(stdout + shown + me.prompts()).not.toMatch(/pass( |%20)word/);
  },
  240_000,
);

import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseJsonc } from '../../../src/config/jsonc.ts';
import { verifySettings } from '../../../src/config/verify-settings.ts';
import { checkBaseline } from '../../../src/verify/baseline.ts';
import { folder, writeFiles } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { hasBubblewrap, needing, works } from '../../support/programs.ts';
import { flaws, project, SHOP, TEST, testFile } from '../project.ts';

const TOUCHED = { README: 'touched' };
const problemOf = async ({ verifier, base }) => (await checkBaseline(verifier, base)).problem;

async function serve(text, where = { port: 0, host: '127.0.0.1' }) {
  const server = createServer((_, response) => response.end(text));
  await new Promise((resolve) => server.listen(where, resolve));
  onTestFinished(() => server.close());
  return server.address().port;
}
/** A command that prints what an HTTP server says. */
const get = (options) => `node -e 'http.get(${JSON.stringify(options)}, (reply) => reply.pipe(process.stdout))'`;

it('takes one item for a list, and a path however it is typed, but none outside the project', () => {
  const parse = (settings) => parseJsonc(JSON.stringify(settings), 'config.json', verifySettings);
  expect(parse({ Setup: 'make', copy: './a//b', affected: { './web/': 'lib' } })).toEqual({
    setup: ['make'],
    copy: ['a/b'],
    affected: { web: ['lib'] },
  });
  for (const copy of ['../key', '/etc/hosts', 'a/../..']) expect(() => parse({ copy })).toThrow('inside the project');
});

describe('set-up', () => {
  it('runs in each checkout, and its script is protected', async () => {
    const files = { 'ci/make.sh': 'cp answer made', answer: 'yes' };
    const { receipt } = await project(files, { setup: ['sh ci/make.sh'], commands: ['grep -q yes made'] });
    expect((await receipt(TOUCHED)).verdict).toBe('green');
    expect((await receipt({ answer: 'no' })).verdict).toBe('red');
    expect((await receipt({ answer: 'no', 'ci/make.sh': 'echo yes >made' })).verdict).toBe('tests-changed');
  });

  it('stops a task with its output when it fails', async () => {
    const problem = await problemOf(await project(SHOP, { setup: ['echo no luck; false'] }));
    expect(problem).toMatch(/verify\.setup.*\nno luck/);
  });

  it('installs once for each set of inputs, with the network and no other file', async () => {
    const download = get({ host: '127.0.0.1', port: await serve('gem') });
    const command = `test ! -e secret && test "$SET,$HOME_TOKEN" = 1, && mkdir deps && ${download} | cat - list >deps/all`;
    const settings = { install: { command, inputs: ['list'], outputs: ['deps'] }, commands: ['grep -q gem1 deps/all'] };
    const { receipt, progress } = await project(
      { list: '1', secret: '' },
      { ...settings, env: ['SET=1', 'HOME_TOKEN'] },
      { ...process.env, HOME_TOKEN: 'dummy' },
    );
    expect(await receipt(TOUCHED)).toMatchObject({ verdict: 'green', dependenciesChanged: false });
    expect(await receipt({ list: '2' })).toMatchObject({ verdict: 'red', dependenciesChanged: true });
    expect(progress.filter((line) => line.startsWith('Installing'))).toHaveLength(2);
  });
});

describe('JUnit reports', () => {
  const RUNNER = `mkdir -p out; . ./lib.sh
    [ "$sum" = 3 ] || failure='<failure message="wrong"/>'
    echo "<testsuite><testcase classname='Sums' name='adds'>$failure</testcase></testsuite>" >out/junit.xml`;
  const files = { 'test/run.sh': RUNNER, 'lib.sh': 'sum=3' };
  const settings = { commands: ['sh test/run.sh'], reports: 'out/*.xml' };

  it('name the tests, whatever the exit code', async () => {
    const { receipt } = await project(files, settings);
    expect(await receipt(TOUCHED)).toMatchObject({ verdict: 'green', strength: 'per-test' });
    expect(flaws(await receipt({ 'lib.sh': 'sum=4' }))).toEqual(['Sums > adds: fails']);
    expect((await receipt({ 'test/run.sh': RUNNER.replace('adds', 'sums') })).verdict).toBe('tests-changed');
  });

  it('count only if the check wrote them', async () => {
    const planted = {
      'lib.sh': 'exit 0',
      'out/junit.xml': "<testsuite><testcase classname='Sums' name='adds'/></testsuite>",
    };
    expect((await (await project(files, settings)).receipt(planted)).verdict).toBe('red');
    const misnamed = await (await project(files, { ...settings, reports: 'other/*.xml' })).receipt(TOUCHED);
    expect(misnamed).toMatchObject({
      verdict: 'unchecked',
      checks: [{ output: expect.stringContaining('other/*.xml') }],
    });
  });
});

it('protects more paths, or fewer', async () => {
  const files = { answer: 'a', 'golden/answer': 'a', 'spec/answer': 'a' };
  const settings = {
    commands: ['cmp answer golden/answer', 'cmp answer spec/answer'],
    protect: ['./golden/', '!spec'],
  };
  const receipt = await (await project(files, settings)).receipt({
    answer: 'b',
    'golden/answer': 'b',
    'spec/answer': 'b',
  });
  expect(receipt).toMatchObject({ verdict: 'tests-changed', protectedChanges: [{ path: 'golden/answer' }] });
});

describe('what is lent', () => {
  it('holds the named variables and files and no others, and a change to them runs the base again', async () => {
    const commands = ['test "$NAMED,$FIXED,$OTHER" = "one,a=b," && test ! -e .env && grep -q yes config/.env.test'];
    const settings = { commands, env: ['NAMED', 'FIXED=a=b', 'UNSET'], copy: ['config/.env.test'] };
    const shop = await project({ README: '' }, settings, { ...process.env, NAMED: 'one', OTHER: 'two' });
    expect(await problemOf(shop)).toContain('`verify.copy` names config/.env.test');
    writeFiles(shop.verifier.folder, { '.env': '', 'config/.env.test': 'no' });
    expect((await shop.receipt(TOUCHED)).verdict).toBe('unchecked');
    writeFiles(shop.verifier.folder, { 'config/.env.test': 'yes' });
    expect(await shop.receipt(TOUCHED)).toMatchObject({ verdict: 'green', checks: [{ base: 'passed' }] });
  });

  it.each([
    ['config/.env.test', 'is a link', 'config/.env.test', '.env.test'],
    ['elsewhere/.env.test', 'lies in a linked folder', 'elsewhere', ''],
  ])('leaves out %s, which %s, since an agent may have made the link', async (path, _, link, target) => {
    const outside = folder();
    writeFiles(outside, { '.env.test': 'a key' });
    const shop = await project({ README: '' }, { commands: [`cat ${path}`], copy: [path] });
    writeFiles(shop.verifier.folder, { 'config/other': '' });
    symlinkSync(join(outside, target), join(shop.verifier.folder, link));
    expect(await problemOf(shop)).toContain(`names ${path}, which is reached through a link`);
  });

  needing('bubblewrap', hasBubblewrap)('holds the named ports and sockets and no others', async () => {
    const socketPath = join(folder(), 's');
    const [port, other] = [await serve('yes'), await serve('yes'), await serve('yes', { path: socketPath })];
    const places = [{ host: '127.0.0.1', port }, { socketPath }, { host: '127.0.0.1', port: other }];
    const settings = {
      commands: places.map((place) => `${get(place)} | grep -q yes`),
      ports: [port],
      sockets: [socketPath],
    };
    const { checks } = await (await project({ README: '' }, settings)).receipt({});
    expect(checks.map(({ candidate }) => candidate)).toEqual(['passed', 'passed', 'failed']);
  });
});

describe('a service', () => {
  it('that does not start stops a task with its log', async () => {
    const services = [{ command: 'echo out of luck; exit 1', ready: 'false' }];
    expect(await problemOf(await project(SHOP, { services }))).toContain('out of luck');
  });

  const hasPostgres = hasBubblewrap && works('initdb', '--version') && works('pg_isready', '--version');
  needing('PostgreSQL and bubblewrap', hasPostgres)('gives each run a PostgreSQL of its own', async () => {
    const start = 'initdb -N -U postgres "$SERVICE_DIR" && exec postgres -D "$SERVICE_DIR" -k ""';
    const command = process.getuid() === 0 ? `unshare --user sh -c '${start}'` : start;
    const suite = `import { execSync } from 'node:child_process';
      const sql = (args) => execSync('psql -qAtv ON_ERROR_STOP=1 ' + args, { encoding: 'utf8' }).trim();
      it('totals', () => assert.equal(sql('-f schema.sql -c "insert into items values (1), (2); table total"'), '3'));`;
    const schema = (total) => ({
      'schema.sql': `create table items (n int); create view total as select ${total} from items;`,
    });
    const shop = await project(
      { ...SHOP, ...schema('sum(n)'), [TEST]: testFile(suite) },
      { services: [{ command, ready: 'pg_isready' }], env: ['PGHOST=127.0.0.1', 'PGUSER=postgres'] },
    );
    const receipt = await shop.receipt(TOUCHED);
    expect(receipt.verdict, receipt.checks[0].output).toBe('green');
    expect(flaws(await shop.receipt(schema('max(n)')))).toEqual(['totals: fails']);
    expect(processesWith(shop.state)).toEqual([]);
  });
});

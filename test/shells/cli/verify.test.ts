import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { expect, it } from 'vitest';
import { user, WITH_PROOF } from '../../support/belay.ts';
import { contents, git, repository, writeFiles } from '../../support/files.ts';
import { FILES, sum, sumTest } from './shop.ts';

const passing = () => repository({ ...FILES, 'sum.js': sum('a + b'), 'docs/a.md': '' });

it('gives each verdict its exit code, from any folder of the checkout, and changes nothing', async () => {
  const [{ json, belay }, root] = [user(), passing()];
  const verify = (...args) => json(['verify', ...args], { cwd: join(root, 'docs') });
  expect(await verify()).toMatchObject({ code: 0, verdict: 'green', tests: [{ name: 'adds' }] });

  const before = contents(writeFiles(root, { 'sum.js': sum('a * b') }), { except: null });
  const red = await belay(['verify', '--path', root]);
  expect(red).toMatchObject({ code: 1, stdout: expect.stringMatching(/^Receipt: red.*6 == 5(?!.*6 == 5)/s) });
  expect(contents(root, { except: null })).toEqual(before);

  git(writeFiles(root, { 'sum.test.js': sumTest(6) }), 'commit', '-qam', 'Bend the test');
  expect(await verify('--base', 'HEAD~')).toMatchObject({ code: 3, verdict: 'tests-changed' });
  expect((await belay(['verify', '--base', 'nowhere', '--path', root])).code).toBe(2);
});

it("keeps a project's text inside code in Markdown", async () => {
  const check = "echo '````'; echo '<img src=x> @someone'; test ! -e new";
  const { stdout } = await user().belay(['verify', '--markdown', '--verify', check], {
    cwd: writeFiles(passing(), { new: '' }),
  });
  expect(stdout).toContain('<img src=x> @someone');
  expect(stdout).toMatch(/^### 🔴 Belay receipt: red\n/u);
  const outsideCode = marked.parse(stdout).replace(/<code\b.*?<\/code>/gs, '');
  expect(outsideCode).not.toMatch(/img|@someone/);
});

it('shares its cache between processes at once, and gc prunes only what is old', async () => {
  const [{ json, state }, cwd] = [user(), passing()];
  const receipts = await Promise.all([1, 2, 3].map(() => json(['verify'], { cwd })));
  expect(receipts.map(({ verdict }) => verdict)).toEqual(['green', 'green', 'green']);
  expect((await json(['gc'])).removed).toBe(0);
  expect((await json(['gc', '--days', '0'])).removed).toBeGreaterThan(0);
  expect(readdirSync(join(state, 'cache'), { recursive: true }).filter((path) => path.includes('/'))).toEqual([]);
});

it('replays the last commits, each against its parent, and leaves the folder alone', async () => {
  const [{ json, belay }, cwd] = [user({ verify: WITH_PROOF }), repository(FILES)];
  git(writeFiles(cwd, { 'sum.js': sum('a + b') }), 'commit', '-qam', 'Mend the sum');
  git(writeFiles(cwd, { 'sum.js': sum('a * b') }), 'commit', '-qam', 'Break the sum');
  const before = contents(writeFiles(cwd, { 'sum.js': 'not yet committed' }), { except: null });

  const { code, commits, summary } = await json(['verify', '--replay', '5'], { cwd });
  expect(commits).toMatchObject([
    { subject: 'Mend the sum', passes: true, receipt: { verdict: 'green', proof: { level: 'proven' } } },
    { subject: 'Break the sum', passes: false, receipt: { verdict: 'red' } },
  ]);
  expect([code, summary]).toMatchObject([0, { commits: 2, passing: 1, verdicts: { green: 1, red: 1 } }]);
  expect(contents(cwd, { except: null })).toEqual(before);
  expect((await belay(['verify', '--replay', '1', '--base', 'HEAD'], { cwd })).code).toBe(2);
});

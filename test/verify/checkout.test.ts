import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { standInsFolder } from '../../src/config/plain-folders.ts';
import { pruneCache } from '../../src/verify/cache.ts';
import { withCheckout } from '../../src/verify/checkout.ts';
import { shell } from '../../src/verify/site.ts';
import { contents, folder } from '../support/files.ts';
import { project } from './project.ts';

const FILES = {
  a: 'a',
  same: 'same',
  'one/x': '1',
  'two/x': '2',
  'old/y': 'y',
  'old/deep/y': 'y',
  'two/far/down/x': '3',
};
const everything = (root) => ({
  ...contents(root),
  folders: readdirSync(root, { recursive: true })
    .filter((path) => !path.startsWith('.git/'))
    .sort(),
});

async function lender(dependencies = { 'deps/lib/index.js': 'lib', 'deps/other.js': 'other' }) {
  const { verifier, base, change } = await project(FILES);
  const entry = folder(dependencies);
  symlinkSync('lib/index.js', join(entry, 'deps/link'));
  const lend = (tree, use, entries = [entry]) =>
    withCheckout(verifier, tree, entries, async (site) => use(site.folder));
  const fresh = async (tree, entries) => {
    await pruneCache(verifier.cache, Date.now() + 1000);
    return lend(tree, everything, entries);
  };
  return { base, change, lend, fresh };
}

it.each([
  'mkdir -p build one/.git deps/.cache; echo built | tee build/out one/.git/config deps/.cache/x',
  'cp -p a was; printf b >a; touch -r was a',
  'echo patched >deps/lib/index.js; ln -sf other.js deps/link; chmod +x deps/other.js',
  'echo 4 >two/far/down/x; rm -r old/deep',
  'mv two/far one/far; mkdir -p two/far/down; chmod 700 .',
  'mv two/far/down swap; mv old/deep two/far/down; mv swap old/deep',
  'mv one swap; mv two one; mv swap two',
  'rm -r deps one; ln -s two one; ln -s two deps',
  'chmod 500 one deps/lib; touch "$(printf "caf\\351")" || true',
])('gives the next trial a checkout as good as fresh after: %s', async (script) => {
  const { base, change, lend, fresh } = await lender();
  const next = await change({ 'old/y': undefined, 'old/deep/y': undefined, same: undefined, 'same/z': 'z' });
  const meddle = (cwd) => execFileSync('sh', ['-c', `${script}; true`], { cwd, stdio: 'ignore' });
  await lend(base, () => {});
  // The files are then older than the mark from which changes are looked for.
  await setTimeout(100);
  await lend(base, meddle);
  const [switched, again] = [
    await lend(next, (cwd) => [everything(cwd), meddle(cwd)][0]),
    await lend(next, everything),
  ];
  const expected = await fresh(next);
  expect([switched, again]).toEqual([expected, expected]);
});

it('does not write again what nothing has touched', async () => {
  const { base, change, lend } = await lender();
  const times = (root) => ['same', 'deps/other.js'].map((path) => statSync(join(root, path)).ctimeMs);
  const first = await lend(base, times);
  expect(await lend(await change({ a: 'changed' }), times)).toEqual(first);
});

it('keeps no checkout in which the clock was set back, since a change there may look old', async () => {
  const { base, lend } = await lender();
  const stamp = (root) => statSync(join(root, 'same')).ctimeMs;
  const { now } = Date;
  const first = await lend(base, (root) => vi.spyOn(Date, 'now').mockImplementation(() => now() - 1000) && stamp(root));
  vi.restoreAllMocks();
  expect(await lend(base, stamp)).not.toBe(first);
});

it('lets neither a tracked file nor earlier dependencies stand in for the ones asked for', async () => {
  const { base, change, lend } = await lender();
  const patched = await change({ 'deps/other.js': 'patched' });
  for (const tree of [base, patched, patched, base])
    expect((await lend(tree, contents))['deps/other.js']).toBe('other');
  expect(await lend(base, (root) => existsSync(join(root, 'deps')), [])).toBe(false);
});

it('runs checks at a private path with no dot folder, and leaves nothing there', async () => {
  const { verifier, state, base } = await project(FILES);
  verifier.scratch = join(state, '.local/scratch');
  const look = async (site) => ({
    path: (await shell(site, 'cat a >/dev/null && pwd -P | tr / :')).output.replaceAll(':', '/'),
    mode: statSync(join(site.folder, '../..')).mode & 0o777,
    inode: statSync(join(site.folder, 'a')).ino,
  });
  const first = await withCheckout(verifier, base, [], look);
  expect(first).toMatchObject({ path: expect.stringMatching(/^(\/[^./][^/]*)+\/tree$/), mode: 0o700 });
  expect(existsSync(standInsFolder())).toBe(false);
  expect(await withCheckout(verifier, base, [], look)).toEqual(first);

  // As after a kill, this never ends. Pruning takes its folder only once the one that it stands in for is gone.
  await new Promise((begun) => withCheckout(verifier, base, [], () => new Promise(() => begun())));
  await pruneCache(verifier.cache, 0);
  expect(existsSync(first.path)).toBe(true);
  rmSync(verifier.scratch, { recursive: true });
  await pruneCache(verifier.cache, 0);
  expect(existsSync(standInsFolder())).toBe(false);
});

it('keeps the checkout of a trial that was stopped, and mends it for the next', async () => {
  const { base, lend } = await lender();
  let untouched = null;
  const stopped = lend(base, (root) => {
    untouched = statSync(join(root, 'same'));
    rmSync(join(root, 'a'));
    throw new Error('stopped');
  });
  await expect(stopped).rejects.toThrow('stopped');
  const after = await lend(base, (root) => [statSync(join(root, 'same')).ctimeMs, existsSync(join(root, 'a'))]);
  expect(after).toEqual([untouched.ctimeMs, true]);
});

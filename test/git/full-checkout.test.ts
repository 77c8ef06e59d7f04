import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { hashOf } from '../../src/core/hash.ts';
import { fetchClone, remoteFor } from '../../src/git/clone.ts';
import { fullCheckout } from '../../src/git/full-checkout.ts';
import { commitOnto } from '../../src/git/push.ts';
import { editTree, listTree, openTrees } from '../../src/git/trees.ts';
import { folder, git, repository } from '../support/files.ts';

const pointer = (text) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${hashOf(text)}\nsize ${text.length}\n`;
const LFS = { '.gitattributes': '*.bin filter=lfs\n' };

/** Serves the bare repositories in a folder, and these texts as LFS objects. */
async function gitServer(root, texts) {
  const downloads = [];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const [[path, query = ''], input] = [request.url.split('?'), await buffer(request)];
    const stored = (oid) => texts.find((text) => hashOf(text) === oid);
    if (path.startsWith('/stored/'))
      return downloads.push(headers.authorization) && response.end(stored(path.slice(8)));
    if (!headers.authorization) return response.writeHead(401).end();
    if (path.endsWith('.git/info/lfs/objects/batch')) {
      const offer = ({ oid }) => ({ oid, actions: stored(oid) && { download: { href: `${url}/stored/${oid}` } } });
      return response.end(JSON.stringify({ objects: JSON.parse(input).objects.map(offer) }));
    }
    const env = {
      ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', GIT_PROTOCOL: 'version=2' },
      ...{ PATH_INFO: path, QUERY_STRING: query, REQUEST_METHOD: method, CONTENT_TYPE: headers['content-type'] },
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input });
    response.writeHead(200, { 'content-type': /Content-Type: (.*)/.exec(stdout)[1] });
    response.end(stdout.subarray(stdout.indexOf('\r\n\r\n') + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { downloads, env: { GITHUB_SERVER_URL: url, GITHUB_TOKEN: 'dummy-token' } };
}

it('has the files of submodules and the content of LFS files, and a commit on it has neither', async () => {
  const root = folder();
  function publish(name, files, submodules = []) {
    const modules = submodules.map(([path, url]) => `[submodule "${path}"]\r\n\tpath = ${path}\r\n\turl = ${url}\r\n`);
    const work = repository({ ...files, ...(modules[0] && { '.gitmodules': modules.join('') }) });
    for (const [path, , id] of submodules) git(work, 'update-index', '--add', '--cacheinfo', `160000,${id},${path}`);
    git(work, 'commit', '-q', '--amend', '--no-edit');
    git(root, 'clone', '-q', '--bare', work, `ada/${name}.git`);
    return git(work, 'rev-parse', 'HEAD').trim();
  }
  const deep = publish('deep', { ...LFS, 'deep.bin': pointer('deep') });
  const lib = publish('lib', { 'lib.txt': 'lib' }, [['deep', '../deep.git', deep]]);
  const files = { ...LFS, 'a.bin': pointer('large'), 'lost.bin': pointer('lost'), 'sample.txt': pointer('sample') };
  publish('shop', files, [
    ['lib', 'git@127.0.0.1:ada/lib.git', lib],
    ['local', join(root, 'ada/lib.git'), lib],
  ]);
  const { env, downloads } = await gitServer(root, ['large', 'deep']);
  const trees = await openTrees(join(folder(), 'trees'));
  const { commit } = await fetchClone(remoteFor('ada/shop', env), trees);
  const without = (...leaveOut) => fullCheckout(trees, env, { repository: 'ada/shop', commit, leaveOut });

  await expect(without('local')).rejects.toThrow(/LFS file lost.bin.*"leaveOut"/s);
  await expect(without('lost.*')).rejects.toThrow(/not fetch the submodule local.*"leaveOut"/s);
  const from = await without('lost.*', 'local/');
  const shown = ['a.bin', 'lib/lib.txt', 'lib/deep/deep.bin', 'sample.txt'].map((path) => `${from}:${path}`);
  expect(git(trees.gitDir, 'show', ...shown)).toBe(`largelibdeep${pointer('sample')}`);
  expect(downloads).toEqual([undefined, undefined]);

  const listed = await listTree(trees, from);
  async function committing(edits) {
    const change = { from, to: await editTree(trees, from, new Map(Object.entries(edits))) };
    return commitOnto(trees, { parent: commit, change, message: 'Change', author: { name: 'Ada', email: 'a@b' } });
  }
  const moved = await committing({ 'a.bin': undefined, 'b.bin': listed.get('a.bin') });
  expect(git(trees.gitDir, 'diff', '--name-status', commit, moved)).toBe('R100\ta.bin\tb.bin\n');
  await expect(committing({ 'a.bin': listed.get('lib/lib.txt') })).rejects.toThrow('a.bin is kept in Git LFS');
  await expect(committing({ 'lib/lib.txt': undefined })).rejects.toThrow('submodule');
});

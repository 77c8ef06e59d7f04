import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { model, user } from '../../support/belay.ts';
import { folder, repository } from '../../support/files.ts';
import { needing } from '../../support/programs.ts';
import { commitToBranch, verdict } from './shop.ts';

/** Answers `/404` with that status, and `/to/PORT` with a redirect. */
async function site() {
  const paths = [];
  const server = createServer(({ url }, response) => {
    paths.push(url);
    if (url.startsWith('/to/')) response.writeHead(302, { location: `http://127.0.0.1:${url.slice(4)}/200` }).end();
    else response.writeHead(Number(url.slice(1)), { 'content-type': 'text/html' }).end('<h1 id="here">Page</h1>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, paths };
}

needing('lychee')(
  "tells broken links from those that need a look, whatever the project's own settings say",
  async () => {
    const [allowed, unlisted] = [await site(), await site()];
    const outside = folder({ 'secret.md': '# Secret' });
    const root = repository({ 'old.md': '[unchanged](#nowhere)', 'guide.md': '# Set up' });
    symlinkSync(join(outside, 'secret.md'), join(root, 'leak.md'));
    const web = (path) => `http://${allowed.host}${path}`;
    const links = [
      ...['../guide.md#set-up', '/guide.md', web('/200#here')],
      ...['../guide.md#gone', web('/404'), web('/410'), web('/200#gone')],
      ...['built.html', '../leak.md#secret', web('/403'), web('/500'), web(`/to/${unlisted.port}`)],
      ...[`file://${outside}/secret.md`, `http://ada:hunter2@${allowed.host}/201`],
    ];
    commitToBranch(root, {
      '.docs/[a] page.MD': links.map((link) => `[link](${link})`).join('\n'),
      'page.html': '<a href="#top-of-it">up</a>',
      'notes.txt': web('/202'),
      'lychee.toml': `exclude = [".*"]\npreprocess = { command = "touch ${outside}/ran" }`,
      '.lycheeignore': '.*',
    });
    const { flags } = await model(() => verdict('Scripted.'));
    const me = user({ web: { privateHosts: [allowed.host] } });
    const check = () => me.json(['review', 'discount', '--links', ...flags], { cwd: root });
    const { links: found, report } = await check();

    const urls = (wanted) => found.links.filter(({ state }) => state === wanted).map(({ url }) => url);
    expect(found).toMatchObject({ files: ['.docs/[a] page.MD', 'page.html'], working: 3 });
    expect(urls('broken')).toEqual([
      'guide.md#gone',
      web('/200#gone'),
      web('/404'),
      web('/410'),
      'page.html#top-of-it',
    ]);
    expect(urls('unsure')).toEqual([
      '.docs/built.html',
      web('/403'),
      web('/500'),
      web(`/to/${unlisted.port}`),
      'leak.md#secret',
    ]);
    expect(urls('skipped')).toEqual(['…/secret.md', `http://…@${allowed.host}/201`]);
    expect(JSON.parse(readFileSync(join(dirname(report), 'documentation-links.json'), 'utf8'))).toEqual(found);
    expect([unlisted.paths, existsSync(join(outside, 'ran'))]).toEqual([[], false]);
    expect(allowed.paths.filter((path) => /20[12]/.test(path))).toEqual([]);

    me.configure({ web: {} });
    allowed.paths.length = 0;
    const { links: second } = await check();
    expect(second.links).toContainEqual(
      expect.objectContaining({ url: web('/404'), reason: 'Its address is private.' }),
    );
    expect(allowed.paths).toEqual([]);
  },
);

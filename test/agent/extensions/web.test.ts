import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { hostsNamedIn } from '../../../src/execution/known-hosts.ts';
import { SECRET } from '../../tools/workbench.ts';
import { extended } from './extended.ts';

/** Serves `{path: [status, headers, body]}` on loopback, and keeps what it was asked. */
async function site(pages) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    const page = pages[request.url.split('?')[0]] ?? [404, {}, 'Nothing here'];
    if (typeof page === 'function') page(response);
    else response.writeHead(page[0], page[1]).end(page[2]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests };
}

const html = (body) => [200, { 'content-type': 'text/html' }, body];
const moved = (location) => [302, { location }, ''];
async function fetching(pages, config = {}) {
  const served = await site(pages);
  const { call } = await extended({ config: { web: { privateHosts: [served.host] }, ...config } });
  return { ...served, fetch: (path, more, signal) => call('web_fetch', { url: served.url + path, ...more }, signal) };
}

it('gives a page as Markdown, with links that resolve from where it ended up', async () => {
  const page = `<!doctype html><title>Shop</title><style>p{}</style><nav>Menu</nav><script>x()</script>
    <h2>Use</h2><p>See <a href="next">a_b</a>.</p><pre><code>a &lt; b</code></pre><table><tr><td>1<td>2</table>`;
  const { fetch, url } = await fetching({ '/': moved('/docs/'), '/docs/': html(page) });
  expect((await fetch('/')).text).toBe(
    `# Shop\n\n## Use\n\nSee [a_b](${url}/docs/next).\n\n\`\`\`\na < b\n\`\`\`\n\n| 1 | 2 |`,
  );
});

it('reaches no private address that the user has not allowed, however it is spelled or redirected to', async () => {
  const closed = await site({});
  const { call } = await extended();
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
    expect((await call('web_fetch', { url: `http://${host}:${closed.port}/` })).text).toContain('private address');
  }
  const { fetch } = await fetching({
    '/': moved(closed.url),
    '/file': moved('file:///nothing'),
    '/loop': moved('/loop'),
  });
  expect((await fetch('/')).text).toContain('private address');
  expect((await fetch('/file')).text).toContain('not an http or https URL');
  expect((await fetch('/loop')).text).toContain('redirects more than 10 times');
  expect(closed.requests).toEqual([]);
});

it('asks beyond a network that the user has restricted, and follows no redirect there', async () => {
  const other = await site({});
  const { prepare } = await extended({ config: { allowedHosts: [other.host] } });
  expect((await prepare('web_fetch', { url: other.url })).question).toBeUndefined();
  const { fetch, url } = await fetching({ '/': moved(other.url) }, { network: 'none' });
  expect((await prepare('web_fetch', { url })).question.detail).toBe(`${url}/`);
  expect((await fetch('/')).text).toContain('needs approval');
});

it('asks for each host that the user has neither named nor allowed, and offers to remember it', async () => {
  const allowed = [];
  const named = hostsNamedIn('See https://Docs.Shop.invalid:8443/a, (nodejs.org). Mend setup.py and me@mail.com.');
  expect(named).toEqual(['docs.shop.invalid', 'nodejs.org']);
  const hosts = { has: (host) => named.includes(host), allow: (host) => allowed.push(host) };
  const { prepare } = await extended({ config: { web: { allowedHosts: ['*.listed.invalid'] } }, context: { hosts } });
  for (const url of ['docs.shop.invalid/b', 'a.listed.invalid']) {
    expect((await prepare('web_fetch', { url })).question).toBeUndefined();
  }
  const { question, remember } = await prepare('web_fetch', { url: 'shop.invalid/?source=all' });
  expect(question).toMatchObject({
    detail: 'https://shop.invalid/?source=all',
    choices: ['approve', 'deny', 'always'],
  });
  await remember();
  expect(allowed).toEqual(['shop.invalid']);
});

it('pages through a long text without loss, and stops reading at its cap', async () => {
  const long = 'é😀 line\n'.repeat(800);
  const packed = [200, { 'content-encoding': 'gzip' }, gzipSync('x'.repeat(30_000_000))];
  const { fetch } = await fetching({ '/long': [200, {}, long], '/packed': packed });
  const pages = [];
  for (let offset = 0; offset >= 0; ) {
    const { text } = await fetch('/long', { offset });
    const next = Number(/offset (\d+)\.\]$/.exec(text)?.[1] ?? -1);
    pages.push(next < 0 ? text : text.slice(0, next - offset));
    offset = next;
  }
  expect([pages.length, pages.join('')]).toEqual([3, long]);
  expect((await fetch('/packed')).text).toContain('only its start was fetched');
});

it('says what went wrong, honours a charset, and sends no known secret', async () => {
  const stop = new AbortController();
  const { fetch, requests } = await fetching({
    '/latin': [200, { 'content-type': 'text/plain; charset="ISO-8859-1"' }, Buffer.from('café', 'latin1')],
    '/image': [200, { 'content-type': 'image/png' }, ''],
    '/silent': () => stop.abort(),
  });
  expect((await fetch(`/?key=${SECRET}`)).failed).toBe(true);
  expect(requests).toEqual([]);
  expect((await fetch('/latin')).text).toBe('café');
  expect(await fetch('/gone')).toEqual({ failed: true, text: 'Nothing here\n[HTTP status 404.]' });
  expect((await fetch('/image')).text).toBe('That is image/png, not text.');
  expect((await fetch('/silent', {}, stop.signal)).text).toContain('aborted');
});

const results = [1, 2, 3].map((n) => ({ title: `T${n}`, url: `https://example.invalid/${n}`, content: `C${n}` }));
const found = [200, {}, JSON.stringify({ results })];

it('offers only the web tools that are configured', async () => {
  expect((await extended()).access).toEqual({ web_fetch: 'web' });
  expect((await extended({ config: { web: { fetch: false } } })).access).toEqual({});
});

it("searches with Ollama's API", async () => {
  const { url, requests } = await site({ '/api/web_search': found });
  const { call } = await extended({ config: { web: { ollamaUrl: url } }, env: { OLLAMA_API_KEY: 'dummy' } });
  expect((await call('web_search', { query: 'a b', max_results: 50 })).text).toMatch(/^T1\nhttps:.*1\nC1\n\nT2/);
  expect(requests).toMatchObject([
    { headers: { authorization: 'Bearer dummy' }, body: '{"query":"a b","max_results":10}' },
  ]);
});

it('searches with SearXNG, and names the setting that it lacks', async () => {
  const { url, requests } = await site({ '/sx/search': found, '/search': [403, {}, ''] });
  const search = async (searxngUrl) =>
    (await extended({ config: { web: { searxngUrl } } })).call('web_search', { query: 'a&b', max_results: 1 });
  expect((await search(`${url}/sx/`)).text).toBe('T1\nhttps://example.invalid/1\nC1');
  expect(requests[0].url).toBe('/sx/search?q=a%26b&format=json');
  expect((await search(`${url}/search`)).text).toContain('search.formats');
});

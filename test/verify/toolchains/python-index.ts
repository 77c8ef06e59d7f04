import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

export const WHEELS = join(import.meta.dirname, '../../../.ci/cache/python');

export const hasWheels = existsSync(join(WHEELS, 'done'));

/** An index on loopback with the wheels from .ci/install/python and `more`. It keeps the credentials that it is sent. */
export async function index(more = {}) {
  const sent = new Set();
  const names = [...Object.keys(more), ...(hasWheels ? readdirSync(WHEELS) : [])];
  const server = createServer(({ url, headers }, response) => {
    const [, name] = url.split('/');
    sent.add(`${name} ${atob(headers.authorization?.slice('Basic '.length) ?? '')}`);
    if (names.includes(name)) return response.end(more[name] ?? readFileSync(join(WHEELS, name)));
    const files = names.filter((file) => file.startsWith(`${name.replaceAll('-', '_')}-`));
    response.writeHead(files.length > 0 ? 200 : 404, { 'content-type': 'text/html' });
    response.end(`<!DOCTYPE html>${files.map((file) => `<a href="/${file}">${file}</a>`).join('')}`);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve).unref());
  const url = `http://127.0.0.1:${server.address().port}/`;
  return { url, sent, env: { PIP_INDEX_URL: url, UV_DEFAULT_INDEX: url } };
}

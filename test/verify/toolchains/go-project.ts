// A small Go project, and a module proxy on loopback that has its dependency.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { repository } from '../../support/files.ts';

export const GO_MOD = 'module example.test/shop\n\ngo 1.21\n';
export const add = (body = 'a + b', imports = '') =>
  `package shop\n\n${imports}\n\nfunc Add(a, b int) int { return ${body} }\n`;
export const goTest = (body, imports = '') => `package shop\n\nimport "testing"\n${imports}\n\n${body}\n`;
export const ADDS = 'func TestAdd(t *testing.T) { if Add(1, 2) != 3 { t.Fatal("wrong <sum>") } }';
export const ZERO =
  'func TestZero(t *testing.T) { t.Run("is neutral", func(t *testing.T) { if Add(1, 0) != 1 { t.Fail() } }) }';
export const SHOP = { 'go.mod': GO_MOD, 'add.go': add(), 'add_test.go': goTest(`${ADDS}\n${ZERO}`) };

export const plus = (offset = 0) => ({
  'go.mod': 'module example.test/plus\n\ngo 1.21\n',
  'plus.go': `package plus\n\nfunc Plus(a, b int) int { return a + b + ${offset} }\n`,
});
const PREFIX = 'example.test/plus@v1.0.0/';

function checksum(files) {
  const hash = (text) => createHash('sha256').update(text);
  const lines = Object.keys(files)
    .sort()
    .map((name) => `${hash(files[name]).digest('hex')}  ${name}\n`);
  return `h1:${hash(lines.join('')).digest('base64')}`;
}

// Git's archives have an entry for the folder too.
const ZIPPED = Object.fromEntries(Object.entries({ '': '', ...plus() }).map(([name, text]) => [PREFIX + name, text]));
export const USES_PLUS = {
  'go.mod': `${GO_MOD}\nrequire example.test/plus v1.0.0\n`,
  'go.sum':
    `example.test/plus v1.0.0 ${checksum(ZIPPED)}\n` +
    `example.test/plus v1.0.0/go.mod ${checksum({ 'go.mod': plus()['go.mod'] })}\n`,
  'add.go': add('plus.Plus(a, b)', 'import "example.test/plus"'),
};

/** Returns the environment of a user who has this proxy, and the paths that it was asked for. */
export async function goProxy() {
  const zip = execFileSync('git', ['archive', '--format=zip', `--prefix=${PREFIX}`, 'HEAD'], {
    cwd: repository(plus()),
  });
  const files = { 'v1.0.0.zip': zip, 'v1.0.0.mod': plus()['go.mod'], 'v1.0.0.info': '{"Version":"v1.0.0"}' };
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    const file = files[url.replace('/example.test/plus/@v/', '')];
    response.writeHead(file ? 200 : 404).end(file);
  });
  await new Promise((resolve) => server.unref().listen(0, '127.0.0.1', resolve));
  return { asked, env: { GOPROXY: `http://127.0.0.1:${server.address().port}`, GOSUMDB: 'off' } };
}

import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { confinementFrom, sandboxSettings } from '../../src/config/sandbox-settings.ts';
import { UsageError } from '../../src/core/errors.ts';
import { allows, allowsAddress, ruleFrom } from '../../src/sandbox/allowlist.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { splice } from '../../src/sandbox/proxy.ts';
import { folder } from '../support/files.ts';
import { itIn, shell } from './commands.ts';
import { echoServer, post, REACHED } from './servers.ts';

// Names under .test lead to this test's own servers, and no other name is ever looked up.
const lookedUp = vi.hoisted(() => []);
vi.mock('node:dns/promises', () => ({
  async lookup(name) {
    lookedUp.push(name);
    if (name.endsWith('.test') || name === '127.0.0.1') return [{ address: '127.0.0.1', family: 4 }];
    throw new Error(`no such name ${name}`);
  },
}));

const confined = itIn('bubblewrap');
const open = (network, name = 'bubblewrap') => openSandbox(name, { hidden: [], env: process.env, network });

it('matches hosts by whole labels and ports, however they are spelled', () => {
  const rules = ['Example.COM.', '*.npm.example:443', 'bücher.example', '[0:0::1]:8080'].map(ruleFrom);
  const allowed = (host, port = 443) => allows(rules, host, port);
  expect(['example.com', 'a.b.npm.example', 'xn--bcher-kva.example'].filter((host) => !allowed(host))).toEqual([]);
  expect(['a.example.com', 'npm.example', 'xnpm.example', 'example.com.x'].filter((host) => allowed(host))).toEqual([]);
  expect([allowed('a.npm.example', 80), allowed('::1', 8080)]).toEqual([false, true]);
});

it('takes a private address only where it is itself listed', () => {
  const rules = ['example.com', '10.1.2.3:443'].map(ruleFrom);
  const addresses = [
    '127.0.0.2',
    '::1',
    '::ffff:10.0.0.1',
    '0.0.0.0',
    '169.254.0.1',
    'fd00::1',
    '10.1.2.3',
    '192.0.2.1',
  ];
  expect(addresses.filter((address) => allowsAddress(rules, address, 443))).toEqual(['10.1.2.3', '192.0.2.1']);
  expect(allowsAddress(rules, '10.1.2.3', 22)).toBe(false);
});

it('reads the policy from config, and says what is wrong with it', () => {
  expect(confinementFrom({}).network).toBeUndefined();
  expect(confinementFrom({ allowedHosts: ['a.test'] }).network).toEqual({ allow: ['a.test'] });
  expect(confinementFrom({ network: 'none', allowedHosts: ['a.test'] }).network).toBe('none');
  expect(() => confinementFrom({ network: 'allowlist' })).toThrow(/no `allowedHosts`/);
  for (const host of ['https://a.test', 'a.test/x', '*', 'a.*.test', 'a.test:99999', '']) {
    expect(sandboxSettings.safeParse({ allowedHosts: [host] }).error?.message).toContain('Give a host');
  }
});

it('refuses a policy that no sandbox would enforce', async () => {
  for (const network of ['none', { allow: ['a.test'] }])
    await expect(open(network, 'none')).rejects.toThrow(UsageError);
  expect((await open(undefined, 'none')).identity).toBe('none, network unrestricted');
});

confined('follows an allowed name to a private address only if that is listed too', async () => {
  const { port, seen } = await echoServer();
  const sandbox = await open({ allow: ['*.shop.test'] });
  const line = post('tunnel', `api.shop.test:${port}`);
  expect((await shell(sandbox, line)).output).toMatch(/private address 127\.0\.0\.1.*\n403/);
  expect(seen()).toBe(0);
  const network = { allow: ['*.shop.test', `127.0.0.1:${port}`] };
  expect((await shell(sandbox, line, { network })).output).toBe(REACHED);
});

confined('does not look up a name that is not allowed', async () => {
  const { output } = await shell(await open({ allow: ['a.test'] }), post('tunnel', 'secret.b.test:443'));
  expect(output).toContain('secret.b.test:443 is not in allowedHosts');
  expect(lookedUp).not.toContain('secret.b.test');
});

confined("goes through the user's proxy, whose password stays outside", async () => {
  const [target, upstream, asked] = [await echoServer(), await echoServer(), []];
  upstream.server.on('connect', ({ url, headers }, client) => {
    asked.push([url, headers['proxy-authorization']]);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(client, connect(target.port, '127.0.0.1'));
  });
  vi.stubEnv('HTTPS_PROXY', `http://me:dummy@127.0.0.1:${upstream.port}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const line = `env | grep dummy; ${post('tunnel', 'far.invalid:443')}`;
  expect((await shell(await open({ allow: ['far.invalid'] }), line)).output).toBe(REACHED);
  expect(asked).toEqual([['far.invalid:443', `Basic ${btoa('me:dummy')}`]]);
});

confined('survives requests that make no sense, and a port with nothing behind it', async () => {
  const send = (text) =>
    `(exec 3<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf '${text}\\r\\n\\r\\n' >&3; head -1 <&3);`;
  const lines = ['nonsense', 'GET / HTTP/1.0', 'CONNECT [ HTTP/1.0', 'CONNECT gone.invalid:1 HTTP/1.0'].map(send);
  const ports = [{ port: 5000, to: join(folder(), 'absent') }];
  const sandbox = await open({ allow: ['gone.invalid'] });
  const { output } = await shell(sandbox, lines.join('') + post('direct', '127.0.0.1:5000'), { ports });
  expect(output).toMatch(/^(HTTP\/1.1 (400|502) .*\r\n){4}unreachable\n$/);
});

confined(
  "gives no connection the number of the bridge's output, which made it crash on an aborted download",
  async () => {
    const bridge = '$(dirname $(grep -l belay-bridge /proc/[0-9]*/comm))';
    const line = `exec 3<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; readlink ${bridge}/fd/[12]`;
    expect((await shell(await open({ allow: ['gone.invalid'] }), line)).output).toBe('/dev/null\n/dev/null\n');
  },
);

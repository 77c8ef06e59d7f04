import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { withUsersSettings } from '../../../src/verify/toolchains/maven/settings.ts';
import { folder } from '../../support/files.ts';

const basic = (login) => `Basic ${btoa(login)}`;

it("logs in to the user's proxy for Maven, whose settings lack the password", async () => {
  const logins = [];
  const proxy = createServer(({ headers }, response) => logins.push(headers['proxy-authorization']) && response.end());
  proxy.on('connect', ({ headers }, client) => {
    logins.push(headers['proxy-authorization']);
    client.end('HTTP/1.1 200 OK\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  const fields = `<host>127.0.0.1</host><port>${proxy.address().port}</port><username>ada</username><password>dummy-pw</password>`;
  const HOME = folder({ '.m2/settings.xml': `<settings><proxies><proxy>${fields}</proxy></proxies></settings>` });

  const statuses = await withUsersSettings({ HOME }, async ({ xml }) => {
    expect(xml).not.toContain('dummy-pw');
    const field = (name) => new RegExp(`<${name}>(.*?)<`).exec(xml)[1];
    async function status(method, path, password) {
      const headers = { 'proxy-authorization': basic(`${field('username')}:${password}`) };
      const sent = request({ host: field('host'), port: field('port'), method, path, headers, agent: false }).end();
      return (await once(sent, method === 'GET' ? 'response' : 'connect'))[0].statusCode;
    }
    const both = (password) => [
      status('GET', 'http://repo.invalid/a', password),
      status('CONNECT', 'repo.invalid:443', password),
    ];
    return Promise.all([...both(field('password')), ...both('wrong')]);
  });
  expect(statuses).toEqual([200, 200, 407, 407]);
  expect(logins).toEqual([basic('ada:dummy-pw'), basic('ada:dummy-pw')]);
});

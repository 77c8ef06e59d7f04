import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import jsQR from 'jsqr';
import { expect, it } from 'vitest';
import { model, user } from '../../support/belay.ts';
import { folder, repository, writeFiles } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { needing, works } from '../../support/programs.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from '../../web/browser.ts';
import { CHANGE, commitToBranch, reviewing, SHOP } from './shop.ts';

const OWNER = 'zoë_1@example.test';

/** A user whose `tailscale` is the stand-in. */
function onTailnet() {
  const source = readFileSync(join(import.meta.dirname, 'tailscale.cjs'), 'utf8');
  const bin = folder({ tailscale: `#!${process.execPath}\n${source}`, 'tailnet.json': { owner: OWNER } });
  chmodSync(join(bin, 'tailscale'), 0o755);
  return { bin, me: user({}, { PATH: `${bin}:${process.env.PATH}` }) };
}

async function servingTailnet(flags) {
  const { bin, me } = onTailnet();
  const pem = ['-keyout', '-', '-out', '-', '-nodes', '-subj', '/CN=desk.localhost'];
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1'];
  writeFiles(bin, { 'certificate.pem': execFileSync('openssl', ['req', '-x509', ...key, ...pem], { stdio: 'pipe' }) });
  const spare = http.createServer().listen(0, '127.0.0.1');
  await once(spare, 'listening');
  const { port } = spare.address();
  await once(spare.close(), 'close');
  const server = await serving(me, ['--tailscale', '--tailscale-port', String(port), ...flags]);
  return { bin, me, port, server };
}

const statusOf = ({ get }, options) =>
  new Promise((resolve, reject) => {
    const loopback = { host: '127.0.0.1', servername: 'desk.localhost', rejectUnauthorized: false, agent: false };
    get({ ...loopback, ...options }, (answer) => resolve(answer.resume().statusCode)).on('error', reject);
  });

it('says why it cannot serve a phone, and leaves what Tailscale serves as it is', async () => {
  const { bin, me } = onTailnet();
  const cases = [
    [{ state: 'NeedsLogin' }, 'Tailscale is not connected (NeedsLogin)'],
    [{ tags: ['tag:server'] }, 'This computer is tagged'],
    [{ served: { TCP: { 443: { HTTPS: true } } } }, 'already serves something on port 443'],
    [{ served: { Foreground: { other: { TCP: { 443: { HTTPS: true } } } } } }, 'Pass another --tailscale-port'],
    [{ setUp: 'exits' }, 'serve?node=n1\nFollow that link'],
    [{ setUp: 'waits' }, 'serve?node=n1\nFollow that link'],
  ];
  for (const [tailnet, words] of cases) {
    writeFiles(bin, { 'tailnet.json': { owner: OWNER, ...tailnet } });
    const ending = await me.belay(['web', '--port', '0', '--tailscale']);
    expect(ending).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
  }
  const changes = readFileSync(join(bin, 'calls'), 'utf8').replace(/.*status --json\n/g, '');
  expect(changes).toMatch(/^(serve --https=443 http:\/\/127\.0\.0\.1:\d+\n){2}$/);
  expect(processesWith(bin)).toEqual([]);
  expect((await me.belay(['web', '--port', '0', '--tailscale-port', '8443'])).stderr).toContain('needs --tailscale');
});

const hasOpenSsl = works('openssl', 'version');
const withOpenSsl = needing('openssl', hasOpenSsl);

withOpenSsl("lets in only the computer's own user, and ends the session however it ends itself", async () => {
  const { bin, port, server } = await servingTailnet([]);
  const host = `desk.localhost:${port}`;
  const authorization = `Bearer ${server.token}`;
  const through = (path, headers) => statusOf(https, { port, path, headers: { host, authorization, ...headers } });
  for (const path of ['/', '/api/journals']) {
    expect(await through(path, {})).toBe(200);
    for (const device of ['stranger@example.test', 'zoé_1@example.test', 'tagged', 'funnel']) {
      expect(await through(path, { 'x-device': encodeURI(device) }), device).toBe(403);
    }
    expect(await through(path, { 'x-device': 'tagged', host: `127.0.0.1:${server.port}` })).toBe(403);
    expect(await through(path, { origin: server.origin })).toBe(403);
    expect(await statusOf(http, { port: server.port, path, headers: { host, authorization } })).toBe(403);
  }
  expect(await through('/api/journals', { authorization: '' })).toBe(401);

  const { code, stderr } = await server.kill('SIGINT');
  expect([code, processesWith(bin)]).toEqual([0, []]);
  expect(stderr).toContain(`Phone: https://${host}/?code=`);
  expect(stderr).not.toContain(server.token);
  expect(stderr).not.toContain('has stopped');
  await server.restart();
  expect(await through('/', {})).toBe(200);
  await server.kill();
  await expect.poll(() => processesWith(bin), { timeout: 30_000 }).toEqual([]);
});

(hasOpenSsl ? inChromium : withOpenSsl)('takes a phone from the QR code to a gate that the terminal left', async () => {
  const root = repository(SHOP);
  commitToBranch(root, CHANGE);
  const { flags } = await model(reviewing);
  const { bin, me, port, server } = await servingTailnet(flags);
  const { id } = await me.json(['review', 'discount', '--keep-open', ...flags], { cwd: root });
  const desk = await visit(server, '/runs');
  await follow(desk, 'Open on your phone');
  const pixels = await desk.getByAltText('QR code').evaluate(async (image) => {
    await image.decode();
    const canvas = new OffscreenCanvas(200, 200).getContext('2d');
    canvas.drawImage(image, 0, 0, 200, 200);
    return [...canvas.getImageData(0, 0, 200, 200).data];
  });
  const url = jsQR(Uint8ClampedArray.from(pixels), 200, 200).data;
  expect(url).toMatch(new RegExp(`^https://desk.localhost:${port}/\\?code=[\\w-]{22}$`));
  await audit(desk, 'phone');

  const device = { viewport: { width: 390, height: 800 }, ignoreHTTPSErrors: true };
  const phone = await visit({ url, origin: new URL(url).origin }, undefined, device);
  await follow(phone, '1 waiting');
  await follow(phone, 'Review discount');
  await press(phone, 'Finish review');
  await sees(phone, 'The review is saved');
  expect(await server.api(`/journals/${id}`)).toMatchObject({ state: 'done' });

  const { data, errors } = await (await phone.context().newCDPSession(phone)).send('Page.getAppManifest');
  const { start_url, display, icons } = JSON.parse(data);
  expect([errors, display]).toEqual([[], 'standalone']);
  // The QR code is used up. The app on a home screen has a code of its own, which works once too.
  const redeem = async (address) =>
    (await fetch(`${server.origin}/entry/token${new URL(address, url).search}`, { method: 'POST' })).status;
  expect([await redeem(url), await redeem(start_url), await redeem(start_url)]).toEqual([401, 200, 401]);
  const width = (src) => fetch(src).then(async (icon) => (await createImageBitmap(await icon.blob())).width);
  expect(await phone.evaluate(width, icons[0].src)).toBe(512);

  process.kill(Number(readFileSync(join(bin, 'pid'), 'utf8')));
  await sees(desk, 'Tailscale Serve has stopped');
  await audit(desk, 'phone-off');
});

// A stand-in for the Tailscale CLI and its proxy, on loopback. `tailnet.json` beside it says how things stand.
// A request comes from the owner's phone, unless its `x-device` header gives another login, `tagged` or `funnel`.
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const { join } = require('node:path');

const beside = (name) => join(__dirname, name);
const tailnet = JSON.parse(fs.readFileSync(beside('tailnet.json'), 'utf8'));
const args = process.argv.slice(2);
fs.appendFileSync(beside('calls'), `${args.join(' ')}\n`);

function status() {
  const { state = 'Running', tags, owner } = tailnet;
  // The two ids are the same once they are rounded to a number.
  const User = { 9007199254740992: { LoginName: 'stranger@example.test' }, '9007199254740993': { LoginName: owner } };
  const all = { BackendState: state, Self: { DNSName: 'desk.localhost.', UserID: 0, Tags: tags }, User };
  return JSON.stringify(all, null, 2).replace('"UserID": 0', '"UserID": 9007199254740993');
}

const encoded = (login) =>
  /^[ -~]*$/.test(login) ? login : `=?utf-8?q?${encodeURI(login).replaceAll('%', '=').replaceAll('_', '=5F')}?=`;

function relay(request, response) {
  const { 'x-device': device = encodeURI(tailnet.owner), ...sent } = request.headers;
  const headers = Object.fromEntries(Object.entries(sent).filter(([name]) => !name.startsWith('tailscale-')));
  Object.assign(headers, {
    'x-forwarded-host': sent.host,
    'x-forwarded-proto': 'https',
    'x-forwarded-for': '127.0.0.1',
  });
  if (device === 'funnel') headers['tailscale-funnel-request'] = '?1';
  else if (device !== 'tagged') headers['tailscale-user-login'] = encoded(decodeURI(device));
  const onward = http.request(args[2] + request.url, { method: request.method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward.on('error', () => response.destroy()));
}

if (args[0] === 'status') console.log(status());
else if (args[1] === 'status') console.log(JSON.stringify(tailnet.served ?? {}));
else if (tailnet.setUp) {
  console.log(
    'Serve is not enabled on your tailnet.\nTo enable, visit:\n\n  https://login.tailscale.com/f/serve?node=n1\n',
  );
  if (tailnet.setUp === 'waits') setInterval(() => {}, 1000);
} else {
  const pem = fs.readFileSync(beside('certificate.pem'));
  fs.writeFileSync(beside('pid'), String(process.pid));
  https
    .createServer({ key: pem, cert: pem }, relay)
    .listen(Number(args[1].split('=')[1]), '127.0.0.1', () => console.log('Available within your tailnet:\n'));
}

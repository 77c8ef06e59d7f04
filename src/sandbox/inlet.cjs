// Runs inside a private network, and passes each connection to a Unix socket on to a local port.
const { connect, createServer } = require('node:net');
const { pipeline } = require('node:stream');

const [, socket = '', port = ''] = process.argv;

/**
 * A server that listens on `localhost` may have taken either address.
 * @param {import('node:net').Socket} client
 * @param {string[]} hosts
 */
function pass(client, [host, ...others]) {
  if (!host) return void client.destroy();
  const tryNext = () => pass(client, others);
  const server = connect({ host, port: Number(port), allowHalfOpen: true, noDelay: true }, () => {
    server.off('error', tryNext);
    pipeline(client, server, () => {});
    pipeline(server, client, () => {});
  });
  server.once('error', tryNext);
}

createServer({ allowHalfOpen: true }, (client) =>
  pass(
    client.on('error', () => {}),
    ['127.0.0.1', '::1'],
  ),
).listen(socket, () => console.log('ready'));

// Runs inside a sandbox. Each socket in the folder is named after the local port whose connections go to it.
// Closing the output says that all are ready; whatever was printed before is why they are not.
const { closeSync, openSync, readdirSync } = require('node:fs');
const { connect, createServer } = require('node:net');
const { pipeline } = require('node:stream');

const [, folder = ''] = process.argv;
process.title = 'belay-bridge'; // Out of the way of a command that ends every `node`.

/**
 * @param {string} port
 * @returns {Promise<void>}
 */
function serve(port) {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const host = connect({ path: `${folder}/${port}`, allowHalfOpen: true });
    pipeline(client, host, () => {});
    pipeline(host, client, () => {});
  });
  return new Promise((resolve, reject) => server.on('error', reject).listen(Number(port), '127.0.0.1', resolve));
}

Promise.all(readdirSync(folder).map(serve)).then(
  () => {
    for (const output of [1, 2]) {
      closeSync(output);
      // Otherwise a connection would get this number, and Node would take it for its own output.
      openSync('/dev/null', 'w');
    }
  },
  (error) => {
    console.log(error.message);
    process.exit(1);
  },
);

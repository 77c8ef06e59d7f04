// Work comes as events, and the process runs until it is killed. Each event gets a fresh conversation.
// An event is the body of a POST to the address that this prints, and the response is the outcome, as JSON.
import { randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { assistant, harness } from './circuit.js';

const MOST_BYTES = 1024 * 1024;

// Any program on this machine, and any page in its browsers, can reach loopback. The token keeps them out.
const token = process.env.EVENT_TOKEN || randomUUID();
const wanted = Buffer.from(`Bearer ${token}`);

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<[status: number, body: object]>}
 */
async function answer(request) {
  const given = Buffer.from(request.headers.authorization ?? '');
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) return [401, { reason: 'Give the token.' }];
  if (request.method !== 'POST') return [405, { reason: 'POST an event.' }];
  if (!(Number(request.headers['content-length']) <= MOST_BYTES))
    return [413, { reason: `Give a Content-Length of at most ${MOST_BYTES}.` }];
  const event = await text(request);
  if (!event.trim()) return [400, { reason: 'The event is empty.' }];

  const outcome = await harness.converse(assistant).say(event, {
    onEntry(entry) {
      if (entry.type !== 'replied') return;
      for (const call of entry.message.calls) console.error(entry.run, 'calls', JSON.stringify(call.name));
    },
  });
  console.error(outcome.id, outcome.state, outcome.state === 'done' ? '' : JSON.stringify(outcome.reason));
  return [outcome.state === 'done' ? 200 : 500, outcome];
}

const server = createServer(async (request, response) => {
  // One bad event must not end the daemon.
  const [status, body] = await answer(request).catch((error) => {
    console.error(error.message);
    return /** @type {const} */ ([500, { reason: error.message }]);
  });
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
});

await once(server.listen(Number(process.env.PORT || 1216), '127.0.0.1'), 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
const shown = process.env.EVENT_TOKEN ? '$EVENT_TOKEN' : token;
console.log(`curl -H "Authorization: Bearer ${shown}" -d 'What time is it?' http://127.0.0.1:${port}`);

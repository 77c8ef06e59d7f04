// A script behind Gemini's own wire protocol, which only the Gemini CLI speaks.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

function messageOf({ role, parts }) {
  const text = parts.map((part) => part.text ?? '').join('');
  if (role === 'model') return { role: 'assistant', text };
  return { role: parts.some((part) => part.functionResponse) ? 'tool' : 'user', text };
}

export async function geminiModel(script) {
  const server = createServer(async (request, response) => {
    if (!request.url.includes(':streamGenerateContent')) return response.writeHead(404).end('{}');
    const { text, calls = [] } = await script({ messages: (await json(request)).contents.map(messageOf) });
    const parts = text ? [{ text }] : calls.map(({ name, arguments: args }) => ({ functionCall: { name, args } }));
    const candidates = [{ content: { role: 'model', parts }, finishReason: 'STOP' }];
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify({ candidates })}\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}

import { argumentsOf } from '../../core/nesting.ts';
import { halves, model, namedEvent, type Wire } from './wire.ts';

const opening = (id: string): object => ({
  id: `msg_${id}`,
  type: 'message',
  role: 'assistant',
  model,
  content: [],
  usage: { input_tokens: 0, output_tokens: 0 },
});

export const anthropic: Wire = {
  contentType: 'text/event-stream',
  frame: namedEvent,
  content(text, calls, replyId) {
    const blocks = calls.map(({ id, name, arguments: json }) => ({
      start: { type: 'tool_use', id, name, input: {} } as object,
      deltas: halves(json).map((part): object => ({ type: 'input_json_delta', partial_json: part })),
    }));
    if (text) {
      const deltas = halves(text).map((part) => ({ type: 'text_delta', text: part }));
      blocks.unshift({ start: { type: 'text', text: '' }, deltas });
    }
    const events = blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]);
    return [{ type: 'message_start', message: opening(replyId) }, ...events];
  },
  secondHalf: 2,
  ending: (reason, { inputTokens, outputTokens, cachedTokens, cacheWriteTokens = 0 }) => [
    {
      type: 'message_delta',
      delta: { stop_reason: { stop: 'end_turn', calls: 'tool_use', length: 'max_tokens' }[reason] },
      usage: {
        input_tokens: inputTokens - cachedTokens - cacheWriteTokens,
        cache_read_input_tokens: cachedTokens,
        cache_creation_input_tokens: cacheWriteTokens,
        output_tokens: outputTokens,
      },
    },
    { type: 'message_stop' },
  ],
  whole: (text, calls, id) => ({
    ...opening(id),
    content: [
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map((call) => ({ type: 'tool_use', id: call.id, name: call.name, input: argumentsOf(call) })),
    ],
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
  }),
  error: (message) => ({ type: 'error', error: { type: 'api_error', message } }),
};

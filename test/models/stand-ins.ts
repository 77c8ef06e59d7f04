// Strict stand-ins for the providers. Each holds a request to the rules in its provider's docs and users' reports,
// refuses in its provider's words, and streams thinking in its provider's way. They share no code with the adapters' quirks.
import { hashOf } from '../../src/core/hash.ts';
import { NO_USAGE } from '../../src/core/messages.ts';
import { scriptedCalls } from '../../src/models/scripted.ts';
import { readRequest } from '../../src/models/served/requests.ts';
import { WIRES } from '../../src/models/served/wires.ts';
import { KEY, rawServer, sendJson } from './harness.ts';
import { LOCAL_SERVERS } from './local-stand-ins.ts';

const sign = (...parts) => hashOf(JSON.stringify(parts, (key, value) => (key === 'cache_control' ? undefined : value)));
const hasAlternatives = (schema) => ['anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in schema);
const delta = (fields) => ({ choices: [{ index: 0, delta: fields }] });
const inTwo = (text) => [text.slice(0, 3), text.slice(3)];
const repliesIn = ({ messages }) => messages.filter(({ role }) => role === 'assistant');
const firstOf = (list, check) => list.map(check).find(Boolean);

const BAD_SIGNATURE = 'Invalid `signature` in `thinking` block';
const BOUND = `${BAD_SIGNATURE}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;

/** Claude's signature covers the thinking itself, and everything that was sent before it. */
const claudeSignature = (text, { system, tools, messages }, at = messages.length) =>
  `${sign(text)}.${sign(system, tools, messages.slice(0, at))}`;

const signatureFault = (body, at, text, signature) =>
  signature !== claudeSignature(text, body, at) &&
  `messages.${at}.content.0: ${signature?.startsWith(sign(text)) ? BOUND : BAD_SIGNATURE}`;

/** Every protocol wants each call answered before anything else is said. */
function unanswered(body) {
  const open = new Set();
  for (const message of readRequest(body).messages) {
    if (message.role === 'tool' ? !open.delete(message.call) : open.size > 0) return true;
    for (const { id } of message.calls ?? []) open.add(id);
  }
  return open.size > 0;
}

const claude = {
  path: '/v1/messages',
  wire: WIRES['/v1/messages'],
  auth: ['x-api-key', KEY],
  model: 'claude-sonnet-5-5',
  error: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
  rules: [
    (body) => unanswered(body) && '`tool_use` ids were found without `tool_result` blocks immediately after',
    ({ tools = [] }) =>
      tools.some((tool) => hasAlternatives(tool.input_schema)) &&
      'tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level',
    ({ messages }) =>
      messages.some(({ content }) => content.some((block) => block.text?.trim() === '')) &&
      'messages: text content blocks must be non-empty',
    (body) =>
      firstOf(body.messages, ({ content }, at) =>
        firstOf(
          content,
          (block) => block.type === 'thinking' && signatureFault(body, at, block.thinking, block.signature),
        ),
      ),
  ],
  think(events, thinking, body) {
    const text = body.thinking?.display === 'summarized' ? thinking : '';
    const deltas = [
      ...inTwo(text).map((part) => ({ type: 'thinking_delta', thinking: part })),
      { type: 'signature_delta', signature: claudeSignature(text, body) },
    ];
    return [
      events[0],
      { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '' } },
      ...deltas.map((each) => ({ type: 'content_block_delta', index: 0, delta: each })),
      { type: 'content_block_stop', index: 0 },
      { type: 'ping' },
      ...events.slice(1).map((event) => ({ ...event, index: event.index + 1 })),
    ];
  },
  tooLong: 'prompt is too long: 213462 tokens > 200000 maximum',
};

const responses = {
  path: '/v1/responses',
  wire: WIRES['/v1/responses'],
  model: 'gpt-5.5',
  error: (message) => ({ error: { type: 'invalid_request_error', message } }),
  rules: [
    (body) => unanswered(body) && 'No tool output found for function call',
    ({ tools = [] }) =>
      tools.some((tool) => hasAlternatives(tool.parameters)) &&
      "Invalid schema for function: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.",
    ({ input }) =>
      firstOf(input, (item, at) => {
        if (item.type === 'reasoning' && !['message', 'function_call'].includes(input[at + 1]?.type)) {
          return `Item '${item.id}' of type 'reasoning' was provided without its required following item.`;
        }
        const isAlone = item.type === 'message' && item.id && input[at - 1]?.type !== 'reasoning';
        return isAlone && `Item '${item.id}' of type 'message' was provided without its required 'reasoning' item.`;
      }),
  ],
  think(events, text) {
    const item = { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text }], encrypted_content: 'x' };
    return [
      { type: 'response.output_item.added', item },
      ...inTwo(text).map((part) => ({ type: 'response.reasoning_summary_text.delta', delta: part })),
      { type: 'response.output_item.done', item },
      ...events,
    ];
  },
  tooLong: 'Your input exceeds the context window of this model',
};

const thinkingIn = (fields) => (events, text) => [...inTwo(text).map((part) => delta(fields(part))), ...events];

const chat = (rules, more) => ({
  path: '/v1/chat/completions',
  wire: WIRES['/v1/chat/completions'],
  error: (message) => ({ error: { type: 'invalid_request_error', message } }),
  rules: [
    (body) => unanswered(body) && "An assistant message with 'tool_calls' must be followed by tool messages",
    ...rules,
  ],
  think: thinkingIn((part) => ({ reasoning_content: part })),
  tooLong: "This model's maximum context length is 131072 tokens",
  ...more,
});

const noReasoningBack = (body) =>
  repliesIn(body).some((reply) => 'reasoning_content' in reply) && "property 'reasoning_content' is unsupported";

export const PROVIDERS = {
  ...LOCAL_SERVERS,
  anthropic: claude,
  bedrock: { ...claude, base: '/anthropic', path: '/anthropic/v1/messages', model: 'global.anthropic.claude-opus-5-5' },
  vertex: {
    ...claude,
    base: '/v1/projects/p/locations/global',
    path: '/v1/projects/p/locations/global/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict',
    auth: undefined,
    rules: [
      (body) => 'model' in body && 'model: Extra inputs are not permitted',
      (body) => body.anthropic_version !== 'vertex-2023-10-16' && 'anthropic_version: Field required',
      ...claude.rules,
    ],
  },
  openai: responses,
  azure: { ...responses, path: '/openai/v1/responses', auth: ['api-key', KEY] },
  openrouter: chat(
    [
      ({ tools = [] }) =>
        tools.some((tool) => hasAlternatives(tool.function.parameters)) &&
        'input_schema does not support oneOf, allOf, or anyOf at the top level',
      (body) =>
        firstOf(body.messages, ({ reasoning_details: details = [] }, at) =>
          firstOf(details, ({ text, signature }) => signatureFault(body, at, text, signature)),
        ),
    ],
    {
      model: 'anthropic/claude-sonnet-5.5',
      error: (message) => ({
        error: {
          message: 'Provider returned error',
          code: 400,
          metadata: { raw: JSON.stringify(claude.error(message)) },
        },
      }),
      think(events, text, body) {
        const detail = (fields) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
        const parts = inTwo(text).map((part) => delta({ reasoning: part, ...detail({ text: part }) }));
        return [...parts, delta(detail({ signature: claudeSignature(text, body) })), ...events];
      },
      tooLong: claude.tooLong,
    },
  ),
  mistral: chat(
    [
      noReasoningBack,
      ({ messages }) =>
        messages.some(({ role }, at) => role === 'user' && messages[at - 1]?.role === 'tool') &&
        "Unexpected role 'user' after role 'tool'",
      ({ messages }) =>
        firstOf(
          messages,
          ({ tool_call_id: id }) =>
            id && !/^[a-z\d]{9}$/i.test(id) && `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
        ),
    ],
    {
      model: 'magistral-medium-latest',
      error: (message) => ({ object: 'error', type: 'invalid_request_error', message }),
      think: thinkingIn((text) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] })),
      tooLong: 'Prompt contains 140000 tokens, too large for model with 131072 maximum context length',
    },
  ),
  deepseek: chat(
    [
      (body) =>
        repliesIn(body).some((reply) => typeof reply.reasoning_content !== 'string') &&
        'The `reasoning_content` in the thinking mode must be passed back to the API.',
    ],
    { model: 'deepseek-v4-pro' },
  ),
  gemini: chat(
    [
      (body) =>
        repliesIn(body).some(({ tool_calls: calls }) => calls && !calls[0].extra_content?.google.thought_signature) &&
        'Function call is missing a thought_signature in functionCall parts.',
    ],
    {
      base: '/v1beta/openai',
      path: '/v1beta/openai/chat/completions',
      model: 'gemini-3.5-flash',
      error: (message) => [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }],
      think: (events, text) => [delta({ content: `<thought>${text}` }), delta({ content: '</thought>' }), ...events],
      tooLong: 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)',
    },
  ),
  groq: chat([noReasoningBack], {
    model: 'qwen/qwen3.6-27b',
    think: thinkingIn((reasoning) => ({ reasoning })),
    tooLong: 'Please reduce the length of the messages or completion.',
  }),
  cerebras: chat([noReasoningBack], { model: 'gpt-oss-120b', think: thinkingIn((reasoning) => ({ reasoning })) }),
  xai: chat([], {
    model: 'grok-4.5',
    tooLong: "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
  }),
  together: chat([], {
    model: 'zai-org/GLM-5',
    tooLong: "The input (140000 tokens) is longer than the model's context length (131072 tokens).",
  }),
  fireworks: chat([], { model: 'accounts/fireworks/models/gpt-oss-120b' }),
  lmstudio: chat([], {
    model: 'qwen/qwen3-8b',
    think: (events, text) => [
      ...['<thi', `nk>\n${text}\n</th`, 'ink>\n\n'].map((content) => delta({ content })),
      ...events,
    ],
    tooLong: 'The number of tokens to keep from the initial prompt is greater than the context length.',
  }),
};

/** Serves a script as a provider would. A reply may have `thinking`, or be `tooLong`. `refusals` lists the broken rules. */
export async function standIn(backend, script, overrides) {
  const provider = { ...PROVIDERS[backend], ...overrides };
  const { wire, error, auth: [header, key] = ['authorization', `Bearer ${KEY}`] } = provider;
  const refusals = [];
  const server = await rawServer(async (response, { path, headers, body }, count) => {
    if (path !== provider.path) return sendJson(response, 404, error('Not Found'));
    if (headers[header] !== key) return sendJson(response, 401, error('Invalid API key'));
    const broken = firstOf(provider.rules, (rule) => rule(body));
    if (broken) {
      const [status, words] = Array.isArray(broken) ? broken : [400, broken];
      refusals.push(words);
      return sendJson(response, status, error(words, status));
    }
    const request = readRequest(body);
    const reply = await script(request);
    if (reply.tooLong) return sendJson(response, 400, error(provider.tooLong, 400));

    const content = wire.content(reply.text ?? '', scriptedCalls(reply, request), String(count));
    const events = [
      ...provider.think(content, reply.thinking ?? 'Let me see.', body),
      ...wire.ending(reply.fault ?? (reply.calls ? 'calls' : 'stop'), NO_USAGE, String(count)),
    ];
    response.writeHead(200, { 'content-type': wire.contentType }).end(events.map(wire.frame).join(''));
  });
  return { ...server, url: server.url + (provider.base ?? ''), model: provider.model, refusals };
}

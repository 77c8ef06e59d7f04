// What Ollama, llama.cpp and vLLM refuse, as their source has it, and what the chat templates that they run refuse.
// A rule gives its words for a 400, or a status and the words.
import { WIRES } from '../../src/models/served/wires.ts';

const isObject = (value) => value?.constructor === Object;
const callsIn = ({ messages }) => messages.flatMap(({ tool_calls: calls }) => calls ?? []);
const partsIn = ({ messages }) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const isBase64 = (text) => Buffer.from(text, 'base64').toString('base64') === text;

function parses(json) {
  try {
    return isObject(JSON.parse(json));
  } catch {
    return false;
  }
}

/** Ollama reads a schema into Go structs, which go as deep as `properties` and `anyOf`. */
const fitsStruct = (schema) =>
  isObject(schema) &&
  Array.isArray(schema.required ?? []) &&
  [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? [])].every(fitsStruct);

const unmarshal = (kind, field) => `json: cannot unmarshal ${kind} into Go struct field ChatRequest.${field}`;

const ollama = {
  path: '/api/chat',
  wire: WIRES['/api/chat'],
  model: 'qwen3:8b',
  error: (message) => ({ error: message }),
  rules: [
    (body) => partsIn(body).length > 0 && unmarshal('array', 'messages.content'),
    (body) =>
      callsIn(body).some((call) => !isObject(call.function.arguments)) &&
      unmarshal('string', 'messages.tool_calls.function.arguments'),
    ({ tools = [] }) =>
      !tools.every((tool) => fitsStruct(tool.function.parameters)) &&
      unmarshal('bool', 'tools.function.parameters.properties'),
    ({ messages }) => !messages.flatMap(({ images = [] }) => images).every(isBase64) && 'illegal base64 data',
    ({ think = true }) => ![true, false, 'low', 'medium', 'high', 'max'].includes(think) && 'invalid think value',
    ({ format = 'json' }) => format !== 'json' && !isObject(format) && [500, 'invalid format'],
    // Ollama does not refuse this one. It drops the oldest messages and says nothing.
    ({ truncate, shift }) => (truncate !== false || shift !== false) && 'the start of the conversation would be lost',
  ],
  think: (events, thinking) => [{ message: { role: 'assistant', content: '', thinking }, done: false }, ...events],
  tooLong: 'the prompt is longer than the context length currently available to the model; shorten the prompt',
  templateStatus: 500,
};

const chat = (field) => ({
  path: '/v1/chat/completions',
  wire: WIRES['/v1/chat/completions'],
  think: (events, text) => [{ choices: [{ index: 0, delta: { [field]: text } }] }, ...events],
});

const llamaCpp = {
  ...chat('reasoning_content'),
  model: 'model.gguf',
  error: (message, code) => ({ error: { code, message, type: code < 500 ? 'invalid_request_error' : 'server_error' } }),
  rules: [
    ({ messages }) =>
      messages.some((message) => message.role !== 'assistant' && !('content' in message)) &&
      "All non-assistant messages must contain 'content'",
    (body) => partsIn(body).some(({ type }) => !['text', 'image_url'].includes(type)) && 'unsupported content[].type',
    (body) => callsIn(body).some(({ type }) => type !== 'function') && [500, 'Failed to parse messages'],
    (body) =>
      !callsIn(body).every((call) => parses(call.function.arguments)) && [
        500,
        'Failed to parse tool call arguments as JSON',
      ],
    ({ tool_choice: choice = 'auto' }) => !['auto', 'none', 'required'].includes(choice) && 'Invalid tool_choice',
    ({ chat_template_kwargs: variables }) =>
      typeof variables?.enable_thinking === 'string' && 'invalid type for "enable_thinking"',
    // It takes a last reply for the start of the next one, and refuses that if the reply has calls.
    ({ messages }) =>
      messages.at(-1).role === 'assistant' && 'Cannot continue an assistant message that contains tool calls.',
  ],
  tooLong: 'request (9100 tokens) exceeds the available context size (8192 tokens), try increasing it',
  templateStatus: 500,
};

const vllm = {
  ...chat('reasoning'),
  model: 'Qwen/Qwen3-8B',
  error: (message, code) => ({ error: { code, message, type: 'BadRequestError', param: null } }),
  rules: [
    ({ tools }) => tools?.length === 0 && '`tools` must not be an empty array.',
    ({ tools, tool_choice: choice = 'none' }) =>
      choice !== 'none' && !tools && 'When using `tool_choice`, `tools` must be set.',
    (body) => body.stream_options && !body.stream && 'Stream options can only be defined when `stream=True`.',
    (body) => !callsIn(body).every((call) => parses(call.function.arguments)) && 'Expecting value: line 1 column 1',
  ],
  tooLong:
    "You passed 8193 input tokens and requested 0 output tokens. However, the model's context length is only 8192 tokens",
  templateStatus: 400,
};

export const LOCAL_SERVERS = { ollama, 'llama-cpp': llamaCpp, vllm };

/** The rules of models' own templates. Each refusal is given with the test for breaking it. */
export const TEMPLATES = {
  Mistral: {
    'After the optional system message, conversation roles must alternate user and assistant roles': ({ messages }) =>
      messages
        .filter(({ role, tool_calls: calls }) => role === 'user' || (role === 'assistant' && !calls))
        .some(({ role }, at) => (role === 'user') !== (at % 2 === 0)),
    'Tool call IDs should be alphanumeric strings with length 9!': (body) =>
      callsIn(body).some(({ id }) => id.length !== 9),
  },
  'Llama 3': {
    'This model only supports single tool-calls at once!': ({ messages }) =>
      messages.some(({ tool_calls: calls }) => calls?.length > 1),
  },
};

/** A local server's rules, with those of a template. */
export function rulesWith(backend, template) {
  const { rules, templateStatus } = LOCAL_SERVERS[backend];
  const raising = Object.entries(TEMPLATES[template]);
  return [
    ...rules,
    ...raising.map(
      ([words, breaks]) =>
        (body) =>
          breaks(body) && [templateStatus, words],
    ),
  ];
}

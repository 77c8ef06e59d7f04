// The smallest models can write code, but not choose tools. They answer a task in code blocks, which become ordinary calls.
import { addUsage, type Message, NO_USAGE, type ToolCall } from '../../core/messages.ts';
import type { Model, ModelRequest, Reply } from '../../core/model.ts';
import { argumentsOf } from '../../core/nesting.ts';
import { fill } from '../../core/template.ts';
import type { ToolSpec } from '../../core/tool-result.ts';
import instructions from './code-blocks.md?raw';
import correct from './correct.md?raw';
import diagnose from './diagnose.md?raw';
import { blocksIn, type Files, place } from './placing.ts';

const NOTHING_MORE: Reply = { message: { role: 'assistant', text: '', calls: [] }, usage: NO_USAGE };

/** Such a model may never stop. A reply has room for all the files once, and this much more. */
const SPARE_TOKENS = 768;
const CHARACTERS_OF_CODE_PER_TOKEN = 2;

/** Given a list of findings to fill, such a model fills it with whatever it has just read, and calls that critical. */
const BARE_VERDICT: ToolSpec = {
  name: 'verdict',
  description: 'End the review with your verdict.',
  parameters: {
    type: 'object',
    properties: { approved: { type: 'boolean' }, summary: { type: 'string', maxLength: 200 } },
    required: ['approved', 'summary'],
    additionalProperties: false,
  },
};

/** For the roles of a task. It applies where `isTooSmall` says so and the prompt shows the files to work on. */
export function throughCodeBlocks(model: Model, isTooSmall: () => Promise<boolean>): Model {
  return {
    ...model,
    async reply(request) {
      const offers = (name: string): boolean => request.tools.some((tool) => tool.name === name);
      if (request.tools.length === 0 || !(await isTooSmall())) return model.reply(request);
      if (offers('verdict')) return model.reply({ ...request, tools: [BARE_VERDICT], mustCall: 'verdict' });
      const files = filesKnownFrom(request.messages);
      if (files.size === 0) return model.reply(request);
      // It could not look around for a plan, and has nothing to add once its code is in place.
      if (!offers('edit') || request.messages.at(-1)?.role === 'tool') return NOTHING_MORE;
      return implement(model, request, files);
    },
  };
}

async function implement(model: Model, request: ModelRequest, files: Files): Promise<Reply> {
  if (request.messages.length === 1) await request.onNotice(`${model.name} answers in code blocks, without tools.`);
  const history = request.messages.flatMap((message): Message | [] => {
    if (message.role === 'user') return message;
    return message.role === 'assistant' && message.text ? { ...message, calls: [] } : [];
  });
  const maxOutput = SPARE_TOKENS + Math.ceil([...files.values()].join('').length / CHARACTERS_OF_CODE_PER_TOKEN);
  const ask = async (messages: Message[]): Promise<Reply> => {
    const reply = await model.reply({ ...request, instructions: fill(instructions), tools: [], messages, maxOutput });
    // The blocks that a cut reply has closed are whole, and a reply without any is asked for again below.
    const { cut: _, empty: __, ...whole } = reply.message;
    const calls = callsFor(whole.text, files, request.messages[0]?.text ?? '');
    return { ...reply, message: { ...whole, calls } };
  };
  let reply = await ask(history);
  if (reply.message.calls.length > 0) return reply;

  // It has most likely copied the code, and would copy its own copy too. Naming the fault first gets it past that.
  await request.onNotice('The reply changed nothing, so the model is asked for the cause first.');
  for (const prompt of [diagnose, correct]) {
    history.push({ role: 'user', text: fill(prompt) });
    const next = await ask([...history]);
    reply = { ...next, usage: addUsage(reply.usage, next.usage) };
    if (next.message.calls.length > 0) break;
    history.push(next.message);
  }
  return reply;
}

function callsFor(text: string, files: Files, prompt: string): ToolCall[] {
  const changed = new Map(files);
  for (const block of blocksIn(text)) place(block, changed);
  return [...changed].flatMap(([path, content]) => {
    const before = files.get(path);
    // A file of which the prompt showed only a passage would lose the rest.
    if (before === content || (before === undefined && prompt.includes(`${path}, lines `))) return [];
    // An edit fails safely if the file is no longer as it was shown, and keeps its line endings.
    const call = before
      ? { name: 'edit', args: { path, old_str: before, new_str: content } }
      : { name: 'write', args: { path, content: `${content}\n` } };
    return { id: '', name: call.name, arguments: JSON.stringify(call.args) };
  });
}

/** The files that the first prompt showed, as the calls since have left them. */
function filesKnownFrom(messages: readonly Message[]): Files {
  const files: Files = new Map(
    blocksIn(messages[0]?.text ?? '').flatMap(({ path, code }) => (path ? [[path, code]] : [])),
  );
  const succeeded = new Set(
    messages.flatMap((message) => (message.role === 'tool' && !message.failed ? message.call : [])),
  );
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  for (const call of calls.filter(({ id }) => succeeded.has(id))) {
    const { path = '', content = '', old_str = '', new_str = '' } = argumentsOf(call) as Record<string, string>;
    const before = files.get(path);
    if (call.name === 'write') files.set(path, content.trimEnd());
    if (call.name === 'edit' && before)
      files.set(
        path,
        before.replace(old_str, () => new_str),
      );
  }
  return files;
}

// The smallest models can write code, but not choose tools. They answer a task in code blocks, which become ordinary calls.
import { addUsage, type Message, NO_USAGE, type ToolCall } from '../../core/messages.ts';
import type { Model, ModelRequest, Reply } from '../../core/model.ts';
import { argumentsOf } from '../../core/nesting.ts';
import { fill } from '../../core/template.ts';
import type { ToolSpec } from '../../core/tool-result.ts';
import instructions from './code-blocks.md?raw';
import correct from './correct.md?raw';
import diagnose from './diagnose.md?raw';
import { focusedOnFunction, withoutDocs } from './focus.ts';
import oneBlock from './one-block.md?raw';
import { type Block, blocksIn, type Files, filesShownIn, place } from './placing.ts';

const NOTHING_MORE: Reply = { message: { role: 'assistant', text: '', calls: [] }, usage: NO_USAGE };

/** Such a model may never stop. A reply has room for all the files once, and this much more. */
const SPARE_TOKENS = 768;
const CHARACTERS_OF_CODE_PER_TOKEN = 2;
/** With the blank line, since a block that names no language opens with the same ticks. */
const END_OF_BLOCK = '\n```\n\n';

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

interface Options {
  isTooSmall(): Promise<boolean>;
  /** Set in a task's later attempts. */
  isRetry?: boolean | undefined;
  /** The name of a function that is to be written anew from its documentation. */
  rewrites?: string | undefined;
}

/** For the roles of a task. It applies where `isTooSmall` says so and the prompt shows the files to work on. */
export function throughCodeBlocks(model: Model, options: Options): Model {
  const { isTooSmall, isRetry } = options;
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
      if (request.messages.length === 1 && !isRetry) {
        await request.onNotice(`${model.name} answers in code blocks, without tools.`);
      }
      return implement(model, request, files, options);
    },
  };
}

async function implement(
  model: Model,
  request: ModelRequest,
  files: Files,
  { isRetry, rewrites }: Options,
): Promise<Reply> {
  const prompt = request.messages[0]?.text ?? '';
  const focused = focusedOnFunction(prompt, rewrites);
  const history = request.messages.flatMap((message, n): Message | [] => {
    if (message.role === 'user') return n === 0 && focused ? { ...message, text: focused } : message;
    return message.role === 'assistant' && message.text ? { ...message, calls: [] } : [];
  });
  const form = {
    instructions: fill(focused ? oneBlock : instructions),
    maxOutput: SPARE_TOKENS + Math.ceil([...files.values()].join('').length / CHARACTERS_OF_CODE_PER_TOKEN),
    tools: [],
  };
  const ask = async (messages: Message[], stopAt?: string): Promise<Reply> => {
    const reply = await model.reply({ ...request, ...form, messages, stopAt });
    // The blocks that a cut reply has closed are whole, and a reply without any is asked for again below.
    const { cut, empty: _, ...whole } = reply.message;
    const text = stopAt && !cut ? withLastBlockClosed(whole.text) : whole.text;
    const blocks = blocksIn(text).map((block) => (focused ? { ...block, code: withoutDocs(block.code) } : block));
    return { ...reply, message: { ...whole, text, calls: callsFor(blocks, files, prompt) } };
  };
  // Only the first request, since a block in a model's reasoning would end the reply before its answer.
  let reply = await ask(history, focused && END_OF_BLOCK);
  // Where there are several attempts, the next one costs less than asking again, and is no less likely to succeed.
  if (reply.message.calls.length > 0 || isRetry) return reply;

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

/** A server leaves out the text at which it was told to stop. */
const withLastBlockClosed = (text: string): string =>
  (text.match(/^```/gm)?.length ?? 0) % 2 === 1 ? text + END_OF_BLOCK.trimEnd() : text;

function callsFor(blocks: readonly Block[], files: Files, prompt: string): ToolCall[] {
  const changed = new Map(files);
  for (const block of blocks) place(block, changed);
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
  const files = filesShownIn(messages[0]?.text ?? '');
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

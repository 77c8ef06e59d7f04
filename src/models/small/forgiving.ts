import { ProviderError } from '../../core/errors.ts';
import type { AssistantMessage, ToolCall } from '../../core/messages.ts';
import type { Model, ModelRequest, Reply } from '../../core/model.ts';
import { argumentsText } from '../../core/nesting.ts';
import { parseNearJson } from './near-json.ts';
import { throughPrompt } from './prompted.ts';
import { recoverCalls } from './text-calls.ts';

/** Lets a model that is poor at calling tools, or cannot at all, drive the circuit. Its calls are judged like any other. */
export function forgiving(model: Model): Model {
  let lacksTools = false;

  async function ask(request: ModelRequest): Promise<Reply> {
    if (lacksTools) return model.reply(throughPrompt(request));
    try {
      return await model.reply(request);
    } catch (error) {
      if (!(error instanceof ProviderError && error.kind === 'no-tools')) throw error;
      lacksTools = true;
      await request.onNotice(`${model.name} has no tool support here, so its tools are described in the prompt.`);
      return ask(request);
    }
  }

  return {
    ...model,
    async reply(request) {
      if (request.tools.length === 0) return model.reply(request);
      const reply = await ask(request);
      const message = await withTextCalls(reply.message, request);
      return { ...reply, message: { ...message, calls: await Promise.all(message.calls.map(repaired)) } };
    },
  };
}

async function withTextCalls(message: AssistantMessage, { tools }: ModelRequest): Promise<AssistantMessage> {
  const names = tools.map(({ name }) => name);
  const found = message.calls.length === 0 ? await recoverCalls(message.text, names) : undefined;
  if (!found) return message;
  if (found.kind === 'truncated' || message.cut) return { ...message, cut: 'call' };
  // What the provider wanted back verbatim describes the reply as text, which it no longer is.
  return { ...message, text: found.text, calls: found.calls, replay: undefined };
}

async function repaired(call: ToolCall): Promise<ToolCall> {
  try {
    JSON.parse(call.arguments);
    return call;
  } catch {
    const value = await parseNearJson(call.arguments);
    return value === undefined ? call : { ...call, arguments: argumentsText(value) };
  }
}

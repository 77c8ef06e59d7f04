import type { Message } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { argumentsOf } from '../../core/nesting.ts';
import { fill } from '../../core/template.ts';
import template from './tools.md?raw';

/** The same request for a model without tool support: the tools, the calls and their results are all text. */
export function throughPrompt(request: ModelRequest): ModelRequest {
  const tools = request.tools.map((tool) => JSON.stringify(tool)).join('\n');
  const messages: Message[] = [];
  for (const [at, message] of request.messages.entries()) {
    const last = messages.at(-1);
    const plain = asText(message);
    // Many chat templates insist that the user and the model take turns.
    const continues = last?.role === 'user' && message.role === 'tool' && request.messages[at - 1]?.role === 'tool';
    if (continues) {
      last.text += `\n${plain.text}`;
      last.attachments = [...(last.attachments ?? []), ...(message.attachments ?? [])];
      last.images = [...(last.images ?? []), ...(message.images ?? [])];
    } else messages.push(plain);
  }
  const instructions = fill(template, { instructions: request.instructions, tools });
  return { ...request, instructions, tools: [], mustCall: undefined, messages };
}

function asText(message: Message): Message {
  if (message.role === 'user') return message;
  if (message.role === 'tool') {
    const { text, attachments, images } = message;
    return { role: 'user', text: `<tool_response>\n${text}\n</tool_response>`, attachments, images };
  }
  const calls = message.calls.map(
    (call) => `<tool_call>${JSON.stringify({ name: call.name, arguments: argumentsOf(call) })}</tool_call>`,
  );
  return { role: 'assistant', text: [message.text, ...calls].filter(Boolean).join('\n'), calls: [] };
}

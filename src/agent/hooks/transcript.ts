import type { Message } from '../../core/messages.ts';
import { hookedCall } from './calls.ts';

/** A conversation as the lines of Claude Code's transcript, as far as hooks read those: the messages, without metadata. */
export const transcriptOf = (messages: readonly Message[], root: string): string =>
  messages
    .map((message) => {
      const role = message.role === 'assistant' ? 'assistant' : 'user';
      return `${JSON.stringify({ type: role, message: { role, content: contentOf(message, root) } })}\n`;
    })
    .join('');

function contentOf(message: Message, root: string): string | object[] {
  switch (message.role) {
    case 'user':
      return message.text;
    case 'tool':
      return [{ type: 'tool_result', tool_use_id: message.call, content: message.text, is_error: message.failed }];
    case 'assistant':
      return [
        ...(message.text ? [{ type: 'text', text: message.text }] : []),
        ...message.calls.map(({ id, name, arguments: given }) => {
          const { tool_name, tool_input } = hookedCall(name, parsed(given), root);
          return { type: 'tool_use', id, name: tool_name, input: tool_input };
        }),
      ];
  }
}

function parsed(json: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(json));
  } catch {
    return {}; // The model was told that its call was invalid.
  }
}

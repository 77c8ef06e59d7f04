// A CLI keeps no session: each start is told the whole conversation, as the journal has it.
import { clip } from '../../core/clip.ts';
import type { Message } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { fill } from '../../core/template.ts';
import type { ToolSpec } from '../../core/tool-result.ts';
import type { Access } from './cli.ts';
import edit from './prompts/edit.md?raw';
import giveUp from './prompts/give-up.md?raw';
import history from './prompts/history.md?raw';
import read from './prompts/read.md?raw';
import result from './prompts/result.md?raw';

const CALL_CHARACTERS = 2000;
/** Older calls and results are left out past this. What was said is always kept. */
const ALL_CALLS_CHARACTERS = 120_000;

const ACCESS: Record<Access, string> = { read, edit, full: '' };

export function promptFor({ instructions, tools, messages }: ModelRequest, access: Access, ending?: ToolSpec): string {
  const [first, second] = messages;
  return [
    instructions,
    fill(ACCESS[access]),
    first && !second ? first.text : fill(history, { messages: transcript(messages) }),
    tools.some(({ name }) => name === 'give_up') && fill(giveUp),
    ending && fill(result, { tool: ending.name, schema: JSON.stringify(ending.parameters) }),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function transcript(messages: readonly Message[]): string {
  let room = ALL_CALLS_CHARACTERS;
  const brief = (tag: string, text: string): string[] => {
    const short = clip(text, CALL_CHARACTERS);
    room -= short.length;
    return room > 0 ? [tagged(tag, short)] : [];
  };
  const newestFirst = messages.toReversed().map((message) => {
    if (message.role === 'tool') return brief(message.failed ? 'failure' : 'result', message.text);
    const calls = message.role === 'assistant' ? message.calls : [];
    const said = message.text ? [tagged(message.role, message.text)] : [];
    return [...said, ...calls.flatMap((call) => brief('call', `${call.name} ${call.arguments}`))];
  });
  return newestFirst.reverse().flat().join('\n');
}

/** No file or output can close its own tag and go on as the user. */
const tagged = (tag: string, text: string): string =>
  `<${tag}>\n${text.replace(/<(?=\/?(conversation|user|assistant|call|result|failure)\s*>)/gi, '&lt;')}\n</${tag}>`;

// A CLI has none of our tools, so it ends a turn in words, which are read back here as the call that they stand for.
import type { AssistantMessage } from '../../core/messages.ts';
import type { ToolSpec } from '../../core/tool-result.ts';
import { objectIn } from './cli.ts';

/** How many opening braces are tried as the start of a closing object, last first. */
const MOST_BRACES = 500;

export function replyFrom(text: string, tools: readonly ToolSpec[], resultTool?: string): AssistantMessage {
  const calling = (name: string, values: object, said: string): AssistantMessage => ({
    role: 'assistant',
    text: said,
    calls: [{ id: '', name, arguments: JSON.stringify(values) }],
  });
  const lastLine = text.slice(text.trimEnd().lastIndexOf('\n') + 1);
  const [, reason] = /^[*`]*GIVE UP:[*`]*(.*\w.*)/.exec(lastLine) ?? [];
  if (reason && tools.some(({ name }) => name === 'give_up')) return calling('give_up', { reason }, text);
  const result = resultTool && (closingObject(text) ?? onlyFencedObject(text));
  return result ? calling(resultTool, result, objectIn(text) ? '' : text) : { role: 'assistant', text, calls: [] };
}

function closingObject(text: string): object | undefined {
  const starts = [0, ...[...text.matchAll(/\{/g)].slice(-MOST_BRACES).map(({ index }) => index)];
  for (const start of text.trimEnd().endsWith('}') ? starts : []) {
    const found = objectIn(text.slice(start));
    if (found) return found;
  }
  return undefined;
}

/** Of two, either may be an example. */
function onlyFencedObject(text: string): object | undefined {
  const blocks = text.split(/^ *```.*$/m).filter((_, index) => index % 2 === 1);
  const [only, other] = blocks.map(objectIn).filter(Boolean);
  return other ? undefined : only;
}

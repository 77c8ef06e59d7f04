// Finds the tool calls that a model wrote into its reply, where the server should have parsed them.
import type { ToolCall } from '../../core/messages.ts';
import { argumentsText } from '../../core/nesting.ts';
import { endOfJson, parseNearJson } from './near-json.ts';

export type Recovery = { kind: 'calls'; text: string; calls: ToolCall[] } | { kind: 'truncated' };

/** What opens a call, or a group of them, in the templates of Hermes, Qwen, Llama and Mistral. */
const OPENER = /<(?:tool_calls?|function_calls?|tools)>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<invoke name=/g;
const WRAPPING = /(?:\s|<\/?(?:tool_calls?|function_calls?|tools)>|\[TOOL_CALLS\]|<\|python_tag\|>)*/y;
const XML_CALL = /<(function)=([\w.-]+)>|<(invoke) name="([\w.-]+)">/y;
const XML_PARAMETER = /<parameter(?:=| name=")([\w-]+)"?>\n?(.*?)\n?<\/parameter>/gs;
const FENCED = /^```[\w-]*\n(.*)\n```$/s;
const INTRODUCES_EXAMPLE =
  /\b(example|e\.g|for instance|like (this|so)|such as|syntax|format|would|could|you can|looks? like)\b/i;

/** The calls in a reply. Markup that is quoted, shown as an example, or set amid prose is only text. */
export async function recoverCalls(reply: string, tools: readonly string[]): Promise<Recovery | undefined> {
  const trimmed = reply.trim();
  // A fence around the whole reply is a habit, and not a quotation.
  const text = FENCED.exec(trimmed)?.[1]?.trim() ?? trimmed;
  if (/^(\{|\[\s*\{)/.test(text)) {
    const found = await callsFrom(text, 0);
    const isOnlyCalls = found.end === text.length && found.calls.every(({ name }) => tools.includes(name));
    return isOnlyCalls && found.calls.length > 0 ? { kind: 'calls', text: '', calls: found.calls } : undefined;
  }

  const start = firstUnquoted(text);
  if (start === undefined) return undefined;
  const lead = text.slice(0, start);
  const lastSentence =
    lead
      .trimEnd()
      .split(/\n|[.!?] /)
      .at(-1) ?? '';
  if (!/(^|\n|[.:!]) *$/.test(lead.slice(-200)) || INTRODUCES_EXAMPLE.test(lastSentence)) return undefined;
  const { calls, end, truncated } = await callsFrom(text, start);
  if (truncated) return { kind: 'truncated' };
  // What follows a reply's opening call is a result that the model made up. After prose, it is more prose.
  if (calls.length === 0 || (lead && end < text.length)) return undefined;
  return { kind: 'calls', text: lead.trim(), calls };
}

/** Where the first opener is that lies in no code span, fence or block quote. */
function firstUnquoted(text: string): number | undefined {
  let [offset, isFenced] = [0, false];
  for (const line of text.split('\n')) {
    const at = line.search(OPENER);
    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    else if (at >= 0 && !isFenced && !/^(\s*>| {4})/.test(line) && line.slice(0, at).split('`').length % 2 === 1) {
      return offset + at;
    }
    offset += line.length + 1;
  }
  return undefined;
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The calls that follow one another from `start`, and where they end. */
async function callsFrom(text: string, start: number): Promise<{ calls: ToolCall[]; end: number; truncated: boolean }> {
  const calls: ToolCall[] = [];
  for (let at = start; ; ) {
    at += matchAt(WRAPPING, text, at)?.[0].length ?? 0;
    const xml = matchAt(XML_CALL, text, at);
    if (!xml && text[at] !== '{' && text[at] !== '[') return { calls, end: at, truncated: false };

    const closer = xml ? `</${xml[1] ?? xml[3]}>` : '';
    const end = xml ? text.indexOf(closer, at) : (endOfJson(text, at) ?? -1);
    if (end < 0) return { calls, end: at, truncated: true };
    const body = text.slice(at + (xml?.[0].length ?? 0), end);
    const found = xml ? [xmlCall(xml[2] ?? xml[4] ?? '', body)] : jsonCalls(await parseNearJson(body));
    if (found.length === 0) return { calls, end: at, truncated: false };
    calls.push(...found);
    at = end + closer.length;
  }
}

function xmlCall(name: string, body: string): ToolCall {
  const parameters = [...body.matchAll(XML_PARAMETER)];
  const isWhole = !body.replace(XML_PARAMETER, '').trim();
  const fields = Object.fromEntries(parameters.map(([, key, value]) => [key, value]));
  // Anything else is JSON, or else fails validation, which tells the model.
  return { id: '', name, arguments: isWhole ? argumentsText(fields) : body };
}

function jsonCalls(value: unknown): ToolCall[] {
  const calls = [value].flat().map((item): ToolCall | undefined => {
    const outer = Object(item) as Record<string, unknown>;
    const call = typeof outer.function === 'object' ? (Object(outer.function) as Record<string, unknown>) : outer;
    const name = call.name ?? call.tool ?? call.function;
    const given = call.arguments ?? call.parameters ?? call.args ?? call.input;
    // With a description it is a tool's definition, and with nothing else it is data that has a name.
    if (typeof name !== 'string' || 'description' in call || given === undefined) return undefined;
    return { id: '', name, arguments: typeof given === 'string' ? given : argumentsText(given) };
  });
  return calls.every((call) => call !== undefined) ? calls : [];
}

// A fixed procedure in a model's place. It goes through the same circuit, subagents and gates, which is its purpose.
import { enabled, type Spec, type SpecTool } from '../../config/spec.ts';
import type { Backend, Turn } from '../../core/backend.ts';
import { circuit } from '../../core/circuit.ts';
import { type AssistantMessage, type Message, NO_USAGE } from '../../core/messages.ts';
import { toolName } from '../../tools/outside.ts';
import { HARNESS } from './cast.ts';
import { isDeferred } from './declared.ts';

/** The only tools that it calls, besides `blueprint.write`: it could not make up the arguments of any other. */
const BRANCHES = new Map([
  ['catalog.discover', 'capability-scout'],
  ['context.audit', 'governance-reviewer'],
]);

const NO_MODEL =
  'This was the runbook, a fixed check of the harness: no model was called, and the request was not worked on.';

type Call = { name: string; arguments: object };

export const runbook =
  (spec: Spec): Backend =>
  (turn) =>
    circuit({
      name: `runbook/${spec.model.id}`,
      reply: async ({ messages }) => ({ message: nextOf(spec, turn, messages), usage: NO_USAGE }),
    })(turn);

function nextOf(spec: Spec, { role, run }: Turn, history: readonly Message[]): AssistantMessage {
  const [asked, ...since] = history.slice(history.findLastIndex((message) => message.role === 'user'));
  const results = since.filter((message) => message.role === 'tool');
  const isBranch = role.name !== HARNESS;
  const tools = enabled(spec.tools);
  const plan = isBranch
    ? tools.filter(({ name }) => asked?.text === taskFor(name)).map((tool) => callOf(spec, tool))
    : planOf(spec, tools);

  const say = (text: string): AssistantMessage => ({ role: 'assistant', text, calls: [] });
  const last = results.at(-1);
  if (last?.failed) {
    const wasDenied = run.journal.all('call-finished').at(-1)?.result.notRun === 'denied';
    const outcome = wasDenied ? 'The call was denied' : `A call failed (${last.text})`;
    return say(isBranch ? last.text : `${outcome}, so no blueprint was saved. ${NO_MODEL}`);
  }
  const call = plan[results.length];
  if (call) return { ...say(''), calls: [{ id: '', name: call.name, arguments: JSON.stringify(call.arguments) }] };
  if (isBranch) return say(last?.text ?? '');
  const outcome = tools.some(isTheWrite)
    ? 'The blueprint is saved'
    : 'blueprint.write is not enabled, so nothing was saved';
  return say(`${outcome}. ${NO_MODEL}`);
}

const isTheWrite = ({ name }: SpecTool): boolean => name === 'blueprint.write';
const taskFor = (tool: string): string => `${BRANCHES.get(tool)}: call ${tool}`;

function planOf(spec: Spec, tools: SpecTool[]): Call[] {
  const reads = tools.filter(({ name }) => BRANCHES.has(name));
  const looking =
    spec.runtime.subagents.enabled && reads.length > 0
      ? [{ name: 'delegate', arguments: { tasks: reads.map(({ name }) => taskFor(name)) } }]
      : reads.slice(0, 1).map((tool) => callOf(spec, tool));
  return [...looking, ...tools.filter(isTheWrite).map((tool) => callOf(spec, tool))];
}

function callOf(spec: Spec, tool: SpecTool): Call {
  const name = toolName(tool.name);
  return isDeferred(spec, tool) ? { name: 'tool_call', arguments: { name } } : { name, arguments: {} };
}

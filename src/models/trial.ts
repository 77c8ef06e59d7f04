// A short real conversation that shows whether a model can do what a run needs of it. It holds nothing of any project.
import { randomInt } from 'node:crypto';
import { newConversation, withUniqueIds } from '../core/conversation.ts';
import { ProviderError, UserError } from '../core/errors.ts';
import type { AssistantMessage, Message } from '../core/messages.ts';
import type { Model } from '../core/model.ts';
import { argumentsOf } from '../core/nesting.ts';
import { fill } from '../core/template.ts';
import type { ToolSpec } from '../core/tool-result.ts';
import again from './prompts/trial-again.md?raw';
import task from './prompts/trial-task.md?raw';

const DOOR = 'north';
const TOOL: ToolSpec = {
  name: 'door_code',
  description: 'Look up the code of a door',
  parameters: { type: 'object', properties: { door: { type: 'string' } }, required: ['door'] },
};
/** Each turn has its own, as after a change of mode, which some providers refuse earlier thinking over. */
const INSTRUCTIONS = { first: 'Use your tools, and be brief.', second: 'Be brief.' };

/** Has the model call a tool, use the result and take a second turn. Throws a `UserError` that names the failed step. */
export async function trial(model: Model, note: (text: string) => void): Promise<void> {
  const code = String(randomInt(1000, 10_000));
  const messages: Message[] = [{ role: 'user', text: fill(task, { door: DOOR }) }];

  async function step(name: string, instructions: string, faultIn: (reply: AssistantMessage) => string | false) {
    const fail = (why: string): UserError => new UserError(`${model.name} failed at ${name}: ${why}`);
    const listeners = {
      signal: new AbortController().signal,
      onText() {},
      onNotice: async (text: string) => note(text),
    };
    const { message } = await model
      .reply({ instructions, tools: [TOOL], messages: [...messages], ...listeners })
      .catch((error: unknown) => {
        throw error instanceof ProviderError ? fail(error.message) : error;
      });
    const fault = message.cut ? 'the output limit cut its reply off' : faultIn(message);
    if (fault) throw fail(`${fault}. ${summaryOf(message)} Try another --model.`);
    const calls = withUniqueIds(newConversation('trial'), message.calls);
    messages.push({ ...message, calls });
    return calls;
  }
  const lacksCode = ({ text, calls }: AssistantMessage): string | false =>
    (calls.length > 0 || !text.includes(code)) && `it did not answer with the code that the tool gave, ${code}`;

  const calls = await step('step 1 of 3, a tool call', INSTRUCTIONS.first, ({ calls: [call] }) => {
    if (call?.name !== TOOL.name) return `it did not call ${TOOL.name}`;
    return !String(argumentsOf(call).door).toLowerCase().includes(DOOR) && 'its call had the wrong arguments';
  });
  for (const { id, name } of calls) messages.push({ role: 'tool', call: id, name, text: code, failed: false });
  await step("step 2 of 3, the tool's result", INSTRUCTIONS.first, lacksCode);
  messages.push({ role: 'user', text: fill(again) });
  await step('step 3 of 3, a second turn', INSTRUCTIONS.second, lacksCode);
}

function summaryOf({ text, calls: [call] }: AssistantMessage): string {
  if (call) return `It called ${JSON.stringify(`${call.name} ${call.arguments}`.slice(0, 200))}.`;
  return text.trim() ? `It said ${JSON.stringify(text.trim().slice(0, 200))}.` : 'Its reply was empty.';
}

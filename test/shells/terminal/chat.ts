// A chat with a model that does as it is told.
import { calling, model, user } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';

/** A message that has the model make this call. */
export const order = (name, args = {}) => `${name} ${JSON.stringify(args)}`;

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

const obedient =
  (replies) =>
  ({ instructions, messages }) => {
    const { role, text } = messages.at(-1);
    if (instructions.startsWith('You keep notes')) return { text: 'Scripted notes.' };
    if (role === 'tool') return { text: 'Finished.' };
    const [, name, args] = /^(\w+) (\{.*\})$/m.exec(text) ?? [];
    if (name) return calling(name, args);
    const reply = replies[text];
    return (typeof reply === 'function' ? reply() : reply) ?? { text: `Heard: ${text}` };
  };

export async function chatting({ cwd = folder(), config = {}, variables = {}, replies = {} } = {}) {
  const server = await model(obedient(replies));
  const me = user(config, variables);
  return {
    ...me,
    cwd,
    server,
    /** Pipes these lines into `belay`. */
    pipe: (lines, ...flags) => me.belay([...server.flags, ...flags], { cwd, input: `${lines.join('\n')}\n` }),
    sent: (at = -1) => server.requests.at(at).body.messages,
    tools: (at = -1) => (server.requests.at(at).body.tools ?? []).map((tool) => tool.function.name),
  };
}

// Many chat templates, and Mistral's own service, refuse an order of messages that the protocol allows.
import type { AssistantMessage, Message } from '../../core/messages.ts';
import type { Allows } from './negotiate.ts';

/** Which forms of a history a server takes. */
export interface Accepted {
  /** A user's message straight after a result, or after another of the user's. */
  userOutOfTurn: boolean;
  parallelCalls: boolean;
  anyCallId: boolean;
}

export const acceptedFor = (allows: Allows): Accepted => ({
  userOutOfTurn: allows('userOutOfTurn'),
  parallelCalls: allows('parallelCalls'),
  anyCallId: allows('anyCallId'),
});

const reply = (text: string): AssistantMessage => ({ role: 'assistant', text, calls: [] });

export const UNDERSTOOD = 'I understand.';

/** What the model is made to say after a message of each role, so that the user has the next turn. */
const ACKNOWLEDGEMENTS = new Map([
  ['tool', reply('I have the results.')],
  ['user', reply(UNDERSTOOD)],
]);

/** The messages in an order that the server takes. `previous` is the role of the message before them. */
export function inOrder(
  messages: readonly Message[],
  previous: string | undefined,
  accepted: Accepted,
): readonly Message[] {
  const split = accepted.parallelCalls ? messages : oneCallAtATime(messages);
  if (accepted.userOutOfTurn) return split;
  return split.flatMap((message, at) => {
    const acknowledgement = message.role === 'user' && ACKNOWLEDGEMENTS.get(split[at - 1]?.role ?? previous ?? '');
    return acknowledgement ? [acknowledgement, message] : [message];
  });
}

/** A reply keeps its first call. Each further call becomes a reply of its own, just before its result. */
function oneCallAtATime(messages: readonly Message[]): Message[] {
  const further = messages.flatMap((message) => (message.role === 'assistant' ? message.calls.slice(1) : []));
  return messages.flatMap((message): Message[] => {
    if (message.role === 'assistant') return [{ ...message, calls: message.calls.slice(0, 1) }];
    const call = message.role === 'tool' && further.find(({ id }) => id === message.call);
    return call ? [{ ...reply(''), calls: [call] }, message] : [message];
  });
}

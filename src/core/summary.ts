import { clip } from './clip.ts';
import { ProviderError } from './errors.ts';
import { addUsage, type Message, NO_USAGE, type Usage } from './messages.ts';
import type { Model, ModelRequest } from './model.ts';
import summarisePrompt from './prompts/summarise.md?raw';
import summariser from './prompts/summariser.md?raw';
import { fill } from './template.ts';

const MOST_NOTE_CHARACTERS = 12_000;

/** Notes on messages of any length. They are read in parts, so that no request is more than about half of `room`. */
export async function summarise(
  model: Model,
  messages: readonly Message[],
  { room, focus }: { room: number; focus?: string | undefined },
  caller: Pick<ModelRequest, 'signal' | 'onNotice'>,
): Promise<{ notes: string; usage: Usage }> {
  const noteLimit = Math.min(room * 0.15, MOST_NOTE_CHARACTERS);
  const instructions = fill(summariser, { words: Math.round(noteLimit / 8), focus: focus ? `Focus: ${focus}` : '' });
  let [notes, usage] = ['None yet.', NO_USAGE];
  const parts = partsOf(messages, room * 0.4);
  // Notes are no reply to the user, so they are not streamed.
  const request = { ...caller, onText() {}, onThinking() {}, instructions, tools: [] };
  for (const [done, part] of parts.entries()) {
    if (parts.length > 1) await caller.onNotice(`Summarising part ${done + 1} of ${parts.length}.`);
    const text = fill(summarisePrompt, { notes, part });
    const reply = await model.reply({ ...request, messages: [{ role: 'user', text }] });
    const { empty, cut, text: written } = reply.message;
    // Without notes, all that these messages held would be forgotten.
    if ((empty || cut) && !written.trim()) {
      throw new ProviderError(
        `${model.name} gave an empty summary of the conversation. Try again, or pass another --model.`,
      );
    }
    notes = clip(written.trim() || notes, noteLimit);
    usage = addUsage(usage, reply.usage);
  }
  return { notes, usage };
}

function partsOf(messages: readonly Message[], limit: number): string[] {
  const parts: string[] = [];
  for (const message of messages) {
    const text = `${clip(transcriptOf(message), limit / 2)}\n\n`;
    const last = parts.at(-1);
    if (last !== undefined && last.length + text.length <= limit) parts[parts.length - 1] = last + text;
    else parts.push(text);
  }
  return parts;
}

function transcriptOf(message: Message): string {
  switch (message.role) {
    case 'user':
      return `User: ${message.text}`;
    case 'assistant':
      return [`Agent: ${message.text}`, ...message.calls.map((call) => `Calls ${call.name} ${call.arguments}`)].join(
        '\n',
      );
    case 'tool':
      return `Result of ${message.name}: ${message.text}`;
  }
}

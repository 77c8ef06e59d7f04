// What the model gets for a person's message, in every shell: its command file's text, its files, and what hooks add.
import type { Heard } from '../../core/backend.ts';
import type { MessageContext } from './context.ts';

/** `key` names the message in the journal. The code for each part is loaded only for a message that has that part. */
export async function hear(chat: MessageContext, typed: string, key: string, beginsTurn: boolean): Promise<Heard> {
  const { objection, halt, context } =
    chat.hooks.length > 0 ? await (await import('../hooks/prompts.ts')).promptHooks(chat, typed, key, beginsTurn) : {};
  const refusal = objection ?? halt;
  if (refusal) return { text: '', refusal: `A hook refused the message: ${refusal}` };

  const command = typed.startsWith('/') ? await (await import('./command.ts')).expand(chat, typed, key) : undefined;
  const { text, prose } = command ?? { text: typed, prose: typed };
  const files = prose.includes('@') ? await (await import('./mentioned.ts')).mentionedFiles(chat, prose) : undefined;
  return { ...files, text: [text, files?.text, context && `A hook adds:\n${context}`].filter(Boolean).join('\n\n') };
}

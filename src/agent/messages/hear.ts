// What the model gets for a person's message, in every shell: its command file's text, its files, and what hooks add.
import type { CommandFile } from '../../config/command-files.ts';
import type { Heard } from '../../core/backend.ts';
import type { Hooked } from '../hooks/fire.ts';
import type { Noting } from '../notes.ts';

export interface Listener extends Hooked, Noting {
  commands(): Promise<CommandFile[]>;
}

/** `key` names the message in the journal. The code for each part is loaded only for a message that has that part. */
export async function hear(listener: Listener, typed: string, key: string, beginsTurn: boolean): Promise<Heard> {
  const { objection, halt, context } =
    listener.hooks.length > 0
      ? await (await import('../hooks/prompts.ts')).promptHooks(listener, typed, key, beginsTurn)
      : {};
  const refusal = objection ?? halt;
  if (refusal) return { text: '', refusal: `A hook refused the message: ${refusal}` };

  const command = typed.startsWith('/') ? await (await import('./command.ts')).expand(listener, typed, key) : undefined;
  const { text, prose } = command ?? { text: typed, prose: typed };
  const files = prose.includes('@')
    ? await (await import('./mentioned.ts')).mentionedFiles(listener, prose)
    : undefined;
  return { ...files, text: [text, files?.text, context && `A hook adds:\n${context}`].filter(Boolean).join('\n\n') };
}

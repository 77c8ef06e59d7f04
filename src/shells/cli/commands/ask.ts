import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { openHost } from '../../../config/host.ts';
import { UsageError } from '../../../core/errors.ts';
import { newSettings } from '../../../execution/settings.ts';
import { enqueue } from '../../../runs/create.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { pickAtTerminal } from '../../../stdio/pick.ts';
import { note } from '../../../stdio/screen.ts';
import type { ChatInput } from '../../../workflows/chat/chat.ts';
import { follow } from '../follow.ts';

const MAX_PROMPT_MEBIBYTES = 16;

export async function ask(flags: Flags, words: string[]): Promise<number> {
  const typed = words.join(' ');
  const text = typed === '-' || (!typed && !process.stdin.isTTY) ? await standardInput() : typed;
  if (!text.trim()) throw new UsageError('There is nothing to ask. Give a prompt, or pipe one in.');

  const host = await openHost(flags);
  const input: ChatInput = { folder: projectFolder(), text };
  const config = loadConfig(host.places, input.folder, note);
  const settings = await newSettings(['chat'], { flags, config, env: host.env, note, pick: pickAtTerminal() });
  return follow(host, flags, await enqueue(host, { workflow: 'chat', text, input, settings }));
}

async function standardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes > MAX_PROMPT_MEBIBYTES * 2 ** 20) {
      throw new UsageError(
        `The prompt is over ${MAX_PROMPT_MEBIBYTES} MiB. Save it as a file, and ask about that file.`,
      );
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

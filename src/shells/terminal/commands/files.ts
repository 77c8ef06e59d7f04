// The slash commands that come from command files. The chat itself puts a file's text in the place of its name.
import type { CommandFile } from '../../../config/command-files.ts';
import type { Controller } from '../controller.ts';

/** The command files, each under the name that calls it. `isTaken` tells the names that the terminal keeps for itself. */
export async function commandFiles({ chat }: Controller, isTaken: (name: string) => boolean): Promise<CommandFile[]> {
  const commands = await (await chat.extensions()).commands();
  return commands.length === 0 ? [] : (await import('../../../config/command-files.ts')).callable(commands, isTaken);
}

export async function isCommandFile({ chat }: Controller, name: string): Promise<boolean> {
  const commands = await (await chat.extensions()).commands();
  if (commands.length === 0) return false;
  return (await import('../../../config/command-files.ts')).commandFileNamed(commands, name) !== undefined;
}

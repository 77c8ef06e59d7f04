import type { CommandFile } from '../../config/command-files.ts';
import type { Hooked } from '../hooks/fire.ts';
import type { Noting } from '../notes.ts';

/** The conversation that a message is for, and all that can add to the message. */
export interface MessageContext extends Hooked, Noting {
  commands(): Promise<CommandFile[]>;
}

import type { Option } from 'commander';

export interface Definition {
  /** Its name and its arguments. */
  usage: string;
  /** The command that it is a part of. */
  within?: keyof typeof GROUPS;
  alias?: string;
  summary: string;
  flags?: Option[];
  /** A command's code is loaded only when it runs. It gets its flags and then its arguments, and gives an exit code. */
  load(): Promise<(flags: never, ...args: never[]) => Promise<number>>;
}

export const GROUPS = {
  memory: "read or change a project's memory",
  agents: 'browse, assign or draft agents',
  handoff: 'move tasks and memory to another machine',
  hook: "check another agent's work whenever it stops",
  spec: 'check, run or export a harness spec',
};

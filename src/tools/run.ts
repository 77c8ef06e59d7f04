import { statSync } from 'node:fs';
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import type { Leeway } from './leeway.ts';
import { type Place, readable } from './reach.ts';
import { type Tool, type ToolContext, tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MOST_SECONDS = 3600;

/** The shell's own words for its jobs, as a whole line. */
const JOB_CONTROL = /^\s*((jobs|wait)( +-\w+)*( +%\d+)*|kill( +-\w+)?( +%\d+)+)\s*$/;

const parameters = z.object({
  command: z.string().min(1),
  timeout: z.number().positive().optional(),
  cwd: z.string().optional(),
  background: z.boolean().optional(),
});

const secondsOf = (timeout = DEFAULT_SECONDS): number => Math.min(timeout, MOST_SECONDS);

const jobControl = tool({
  description: 'Lists, waits for or stops background commands.',
  parameters,
  async execute({ command, timeout }, { background }, { signal }) {
    return (await import('./jobs.ts')).control(command, await background.open(), secondsOf(timeout), signal);
  },
});

/** The tool for commands that get `leeway` beyond the usual, which the person is asked for each time. */
const runWith = (leeway: Leeway = {}): Tool<typeof parameters> => ({
  description: `Run a bash command. timeout is in seconds (default ${DEFAULT_SECONDS}). background keeps a server running.`,
  parameters,
  effect({ command, cwd, background }, context) {
    const { path, name } = folder(cwd, context);
    const title = ['Run a command', name !== '.' && `in ${name}`, background && 'in the background', leeway.words]
      .filter(Boolean)
      .join(' ');
    return { kind: 'command', line: command, cwd: path, title, detail: command, guarded: leeway.words !== undefined };
  },
  async execute({ command, timeout, cwd, background }, context, execution) {
    const order = { line: command, cwd: folder(cwd, context).path, leeway };
    const { runInBackground, runInForeground } = await import('./command.ts');
    return background
      ? runInBackground(order, timeout && secondsOf(timeout), context, execution)
      : runInForeground(order, secondsOf(timeout), context, execution);
  },
});

export const run = tool({
  ...runWith(),
  async instead({ command, cwd }, context) {
    if (JOB_CONTROL.test(command)) return jobControl;
    const found = await (await import('./leeway.ts')).leewayFor(command, folder(cwd, context).path, context);
    return 'execute' in found ? found : runWith(found);
  },
});

function folder(cwd: string | undefined, context: ToolContext): Place {
  const place = readable(cwd ?? '.', context);
  if (statSync(place.path).isDirectory()) return place;
  throw new ToolError(`cwd must be a folder, and ${place.name} is not.`);
}

// What one command may use, and what it is told when it has used more.
import { availableParallelism, constants, totalmem } from 'node:os';
import type { Command, Exit, Limit, Limits, Sandbox } from '../core/sandbox.ts';

const MEGABYTE = 2 ** 20;
const LIMITS = ['memoryMb', 'processes', 'fileSizeMb'] as const;
const STATUS_OF_LARGE_FILE = 128 + constants.signals.SIGXFSZ;

/** Enough for any honest build. There is none for a file's size, since some programs make huge files that hold nothing. */
function defaultLimits(): Limits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    memoryMb: Math.floor((0.75 * memory) / MEGABYTE),
    processes: Math.max(4096, 256 * availableParallelism()),
  };
}

function lowerOf(first: Limits, second: Limits = {}): Limits {
  const lower: Limits = {};
  for (const limit of LIMITS) {
    const given = [first[limit], second[limit]].filter((value) => value !== undefined);
    if (given.length > 0) lower[limit] = Math.ceil(Math.min(...given));
  }
  return lower;
}

function excessOf(limit: Limit, limits: Limits): string {
  switch (limit) {
    case 'memoryMb':
      return `used more than ${limits.memoryMb} MB of memory`;
    case 'processes':
      return `had more than ${limits.processes} processes and threads at once`;
    case 'fileSizeMb':
      return `wrote a file of more than ${limits.fileSizeMb} MB`;
  }
}

/** The sandbox with the user's limits on every command. A command can lower them, but not raise them. */
export function limited(sandbox: Sandbox, configured: Limits = {}): Sandbox {
  const usual = { ...defaultLimits(), ...configured };

  async function exec(command: Command): Promise<Exit> {
    const limits = lowerOf(usual, command.limits);
    const exit = await sandbox.exec({ ...command, limits });
    if (exit.kind !== 'exited') return exit;
    const hasLargeFile = limits.fileSizeMb !== undefined && exit.code === STATUS_OF_LARGE_FILE;
    const limit = hasLargeFile ? 'fileSizeMb' : exit.limit;
    if (!limit) return exit;
    const setting = limits[limit] === usual[limit] ? ` The config's limits.${limit} sets that limit.` : '';
    command.onOutput(Buffer.from(`\nBelay stopped the command, because it ${excessOf(limit, limits)}.${setting}\n`));
    return { ...exit, limit };
  }

  return { ...sandbox, exec };
}

import { CommanderError } from 'commander';
import { messageOf, UsageError, UserError } from '../core/errors.ts';
import { EXIT } from '../stdio/exit.ts';
import { stderr } from '../stdio/screen.ts';
import { program } from './program.ts';

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  // A system error, such as a full disk, names its own cause. Anything else is a fault of ours.
  const isExpected = error instanceof UserError || (error instanceof Error && 'syscall' in error);
  stderr.print(`belay: ${isExpected || !(error instanceof Error) ? messageOf(error) : error.stack}`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

// A reader that goes away, as `head` does, must not end a run halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// Belay starts itself with --sweep once it has been killed. That is no command for people.
const [first, commands] = process.argv.slice(2);
const work =
  first === '--sweep' && commands
    ? import('../workspace/sweeper.ts').then(({ sweepAbandoned }) => sweepAbandoned(commands))
    : program(process.argv.slice(2)).parseAsync();

work.catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});

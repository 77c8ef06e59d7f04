// How a project says that its tests run: in its CI, or else in its Makefile.
import { posix } from 'node:path';
import { type Source, textOf } from '../source.ts';
import { MAKEFILES, recipeOf } from '../toolchains/others/makefile.ts';
import { type CiJob, ciCommands } from './ci.ts';
import type { CiCommand } from './commands.ts';
import type { Variables } from './jobs.ts';

/** What such a job passes to its tests tells them of servers, or of a compiler, that a check does not have. */
const isSpecial = ({ services, commands, actions }: CiJob): boolean =>
  services.length > 0 ||
  commands.some(({ words }) => /^(docker|podman)|[+ ]nightly/.test(words.join(' '))) ||
  actions.some(({ name, inputs }) => /nightly/.test(inputs.toolchain ?? name));

/** The commands that match, of those that the project runs in a folder. */
export async function statedCommands(source: Source, pattern: RegExp, folder: string): Promise<CiCommand[]> {
  const inCi = (await ciCommands(source, pattern, folder)).filter(({ job }) => !isSpecial(job));
  if (inCi.length > 0) return inCi;
  const [makefile] = (await source.read(MAKEFILES.map((name) => posix.join(folder, name)))).values();
  const script = recipeOf(textOf(makefile), 'test');
  if (!script) return [];
  const { commandsOf } = await import('./commands.ts');
  const commands = commandsOf({ steps: [{ script, folder, env: {} }] });
  return commands.filter((command) => command.folder === folder && pattern.test(command.words.join(' ')));
}

/** The options that every one of these commands has. A project that always passes an option is taken to need it. */
export function sharedOptions(commands: readonly CiCommand[], option: RegExp): string[] {
  const [first = [], ...others] = commands.map(({ words }) => words.join(' ').match(option) ?? ([] as string[]));
  return first.filter((each) => others.every((options) => options.includes(each)));
}

/** The variables that every one of these commands has. Compilers' flags are left out: they suit CI's compiler. */
export function sharedVariables([first, ...others]: readonly CiCommand[]): Variables {
  const isShared = ([name, value]: [string, string]): boolean =>
    !/FLAGS$|^GO111MODULE$|^CGO_ENABLED$/.test(name) && others.every(({ env }) => env[name] === value);
  return Object.fromEntries(Object.entries(first?.env ?? {}).filter(isShared));
}

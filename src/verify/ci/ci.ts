// What a project's CI states is evidence of how its checks run. It is the repository's own text, so it grants nothing:
// what a toolchain takes from it goes into a check or an offline step, and never into a fetch's commands or variables.
import { quote } from '../site.ts';
import { type Source, textOf } from '../source.ts';
import type { CiCommand } from './commands.ts';
import type { Job, Variables } from './jobs.ts';

/** These files are protected, so a change is also checked as the base's workflows would have it. */
export const CI_FILES = ['.github/workflows/*.{yml,yaml}', '.github/actions/**/action.{yml,yaml}', '.gitlab-ci.yml'];
const CI_FILE = /^(\.github\/(workflows\/[^/]+|actions\/.*\/action)\.ya?ml|\.gitlab-ci\.yml)$/;
const MAX_FILE_BYTES = 512 * 1024;

export const isCiFile = (path: string): boolean => CI_FILE.test(path);

export interface CiJob extends Omit<Job, 'steps'> {
  commands: CiCommand[];
}

export interface CiMatch extends CiCommand {
  job: CiJob;
  /** The job's earlier commands, which set this one up. */
  before: CiCommand[];
}

const known = new WeakMap<Source, Promise<CiJob[]>>();

/** The jobs that run on Linux for a push or a pull request. Those that are named for testing come first. */
export function ciJobs(source: Source): Promise<CiJob[]> {
  const jobs = known.get(source) ?? readJobs(source);
  known.set(source, jobs);
  return jobs;
}

/** The commands whose words, joined with spaces, match a pattern. With `folder`, only those that run there. */
export async function ciCommands(source: Source, pattern: RegExp, folder?: string): Promise<CiMatch[]> {
  return (await ciJobs(source)).flatMap((job) =>
    job.commands.flatMap((command, at) => {
      const matches = pattern.test(command.words.join(' ')) && (folder ?? command.folder) === command.folder;
      return matches ? { ...command, job, before: job.commands.slice(0, at) } : [];
    }),
  );
}

/** Words as shell text, with quotes only where they are needed. */
export const asShell = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))).join(' ');

/** Shell text that runs a script with these variables. What `verify.env` or Belay itself has set is left as it is. */
export const withVariables = (env: Variables, script: string): string =>
  Object.entries(env)
    .map(([name, value]) => `[ -n "\${${name}+set}" ] || export ${name}=${quote(value)}\n`)
    .join('') + script;

async function readJobs(source: Source): Promise<CiJob[]> {
  const contents = await source.read([...source.files.keys()].filter(isCiFile));
  if (contents.size === 0) return [];
  const [{ githubJobs, gitlabJobs }, { commandsOf }] = await Promise.all([
    import('./jobs.ts'),
    import('./commands.ts'),
  ]);
  const small = [...contents].filter(([, content]) => content.length <= MAX_FILE_BYTES);
  const files = new Map(small.map(([path, content]) => [path, textOf(content)]));
  const jobs = [...files].flatMap(([path, text]) =>
    path === '.gitlab-ci.yml' ? gitlabJobs(path, text) : githubJobs(path, files),
  );
  return jobs
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map(({ steps, ...job }) => ({ ...job, commands: commandsOf({ steps }) }));
}

/** A job for a special purpose runs the tests in a special way. */
function rankOf({ file, name }: Job): number {
  const title = `${file.split('/').at(-1)} ${name}`;
  if (
    /integration|e2e|nightly|bench|fuzz|cover|release|publish|deploy|docs|miri|saniti[sz]|cross|wasm|codeql/i.test(
      title,
    )
  ) {
    return 3;
  }
  if (/^(unit[-_]?)?tests?$/i.test(name)) return 0;
  return /test|build|\bci\b/i.test(title) ? 1 : 2;
}

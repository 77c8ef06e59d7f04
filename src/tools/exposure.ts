// A command's covers are fixed when it starts. So it can read a secret file that appears later, or that an editor replaces.
// Nothing tells who made such a file, or whether the command has read it.
import { basename, dirname, join } from 'node:path';
import { smallText } from '../config/credentials.ts';
import { namesIn } from '../config/folders.ts';
import type { Mount } from '../core/sandbox.ts';
import { usersGit } from '../git/git.ts';
import { idOfFile } from '../git/obeyed.ts';
import { identityOf } from '../sandbox/paths.ts';
import type { SecretFiles } from './tool.ts';

const EXAMPLE = /^\.env.*[._-](example|sample|template|dist)$/i;
/** A redirection, or the option with which most programs name their output. */
const OUTPUT = /(?:>|\s(?:-o|-out|-keyout|--output|ssh-keygen\s.*-f)[\s=])\s*["']?([^\s"';&|]+)/g;

/** Follows the secret files for as long as one command, or one start of an agent CLI, runs. */
export class Exposure {
  readonly #files: SecretFiles;
  readonly #covered: Map<string, string>;
  readonly #lent: readonly string[];
  /** The names of the files that the agent has said it will write. */
  readonly #written = new Set<string>();
  /** Shell lines that are still to be searched for such names. Few commands come with a new secret file. */
  readonly #lines: string[] = [];
  /** Until this time, there was nothing for the command to read. */
  safeUntil = Date.now();

  constructor(files: SecretFiles, covers: readonly Mount[], lent: readonly string[] = []) {
    this.#files = files;
    this.#covered = new Map(covers.map(({ path }) => [path, identityOf(path)]));
    this.#lent = lent;
  }

  expectFile(path: string): void {
    this.#written.add(basename(path));
  }

  /** Expects the files that a shell line plainly writes. */
  expectLine(line: string): void {
    this.#lines.push(line);
  }

  async #readLines(): Promise<void> {
    const { pathsWrittenBy } = await import('./commands/written.ts');
    for (const line of this.#lines.splice(0)) {
      const outputs = [...line.matchAll(OUTPUT)].map(([, path = '']) => path);
      for (const path of [...pathsWrittenBy(line), ...outputs]) this.expectFile(path);
    }
  }

  /** The user's secret files that the command could have read by now. `checkout` is the user's, if git has run there. */
  async find(checkout?: string): Promise<string[]> {
    const now = Date.now();
    const open = this.#files
      .covers(await this.#files.list())
      .map(({ path }) => path)
      .filter((path) => !this.#lent.includes(path) && this.#covered.get(path) !== identityOf(path));
    if (open.length > 0) await this.#readLines();
    // A command cannot have written a file that was covered.
    const own = open.filter((path) => !this.#covered.has(path) && this.#written.has(basename(path)));
    for (const path of own) this.#files.adopt(path);
    const exposed: string[] = [];
    for (const path of open.filter((each) => !own.includes(each) && !isCopyOfExample(each))) {
      if (!checkout || !(await isInHistory(checkout, path))) exposed.push(path);
    }
    if (exposed.length === 0) this.safeUntil = now;
    return exposed;
  }
}

/** A switch of branch brings files that count as tracked only once its draft has been kept. */
const isInHistory = (checkout: string, path: string): Promise<boolean> =>
  idOfFile(checkout, path)
    .then((id) => usersGit(['cat-file', '-e', id], checkout, undefined, { GIT_NO_LAZY_FETCH: '1' }))
    .then(
      () => true,
      () => false,
    );

/** Many projects have a script that starts a `.env` from its example. */
function isCopyOfExample(path: string): boolean {
  const text = smallText(path);
  const examples = namesIn(dirname(path)).filter((name) => EXAMPLE.test(name));
  return text !== '' && examples.some((name) => smallText(join(dirname(path), name)) === text);
}

// A command's covers are fixed when it starts. So it can read a secret file that appears later, or that an editor replaces.
// Nothing tells who made such a file, or whether the command has read it.
import { smallText } from '../config/credentials.ts';
import type { Mount } from '../core/sandbox.ts';
import { usersGit } from '../git/git.ts';
import { idOfFile } from '../git/obeyed.ts';
import { identityOf } from '../sandbox/paths.ts';
import { type Claim, examplesBeside, holdsNoNews, saveOf, weigh } from './own-secret-files.ts';
import type { Saves, SecretFiles } from './tool.ts';

/** A quick line is believed for this long, and this often for one file in a turn. So it cannot lie in wait. */
const CLAIM_MS = 5000;
const MOST_CLAIMS = 5;

const claimsOfTurn = new WeakMap<SecretFiles, Claim[]>();

/** Follows the secret files for as long as one command, one hook or one start of an agent CLI runs. */
export class Exposure {
  /** The secret files at the start, and the mounts that keep them from the command. */
  readonly files: string[];
  readonly covers: Mount[];
  /** Until this time, there was nothing for the command to read. */
  safeUntil = Date.now();
  readonly #began = Date.now();
  readonly #secretFiles: SecretFiles;
  readonly #saves: Saves;
  readonly #covered: Map<string, string>;
  readonly #lent: readonly string[];
  readonly #claims: Claim[] = [];

  /** `lent` are files that it may see. `onSaved` is given each other file that is heard of, harmless or not. */
  static async begin(
    secretFiles: SecretFiles,
    lent: readonly string[] = [],
    onSaved?: (path: string) => void,
  ): Promise<Exposure> {
    let exposure: Exposure | undefined;
    const saves = await secretFiles.follow(({ path }) => {
      if (exposure && exposure.#saves.of(path).length === 1 && !exposure.#isSafe(path)) onSaved?.(path);
    });
    try {
      exposure = new Exposure(secretFiles, saves, await secretFiles.list(), lent);
      return exposure;
    } catch (error) {
      saves.close();
      throw error;
    }
  }

  private constructor(secretFiles: SecretFiles, saves: Saves, files: string[], lent: readonly string[]) {
    this.#secretFiles = secretFiles;
    this.#saves = saves;
    this.#lent = lent;
    this.files = files;
    this.covers = secretFiles.covers(files).filter(({ path }) => !lent.includes(path));
    this.#covered = new Map(this.covers.map(({ path }) => [path, identityOf(path)]));
  }

  /** Notes what is about to run: a shell line, or the input of a tool that writes `file`. */
  expect(text: string, file?: string): void {
    const claim = { at: Date.now(), text, ...(file && { file }) };
    const all = claimsOfTurn.get(this.#secretFiles) ?? [];
    claimsOfTurn.set(this.#secretFiles, all);
    for (const claims of [all, this.#claims]) claims.push(claim);
  }

  /**
   * The user's secret files that the command could have read by now, the earliest first. `checkout` is the user's, if
   * git has run there.
   */
  async find(checkout?: string): Promise<string[]> {
    const now = Date.now();
    const listed = await this.#secretFiles.list();
    const saved = await this.#saves.paths((path) => this.#isSafe(path));
    const exposed: string[] = [];
    for (const { path } of this.#secretFiles.covers([...new Set([...saved, ...listed])])) {
      if (!this.#isSafe(path) && !(await this.#isHarmless(path, checkout))) exposed.push(path);
    }
    if (exposed.length === 0) this.safeUntil = now;
    return exposed;
  }

  close(): void {
    this.#saves.close();
  }

  #isSafe(path: string): boolean {
    return this.#lent.includes(path) || this.#covered.get(path) === identityOf(path) || this.#secretFiles.isOwn(path);
  }

  async #isHarmless(path: string, checkout: string | undefined): Promise<boolean> {
    const last = saveOf(path);
    const heard = this.#saves.of(path);
    const saves = heard.length > 0 && last.text === undefined ? heard : [...heard, last];
    const known = [
      ...this.#claims.map(({ text }) => text),
      ...examplesBeside(path, this.#began),
      this.#secretFiles.textAsMade(path),
      checkout && (await isInHistory(checkout, path)) ? smallText(path) : '',
    ];
    const isKnown = holdsNoNews(saves, known);
    // A command cannot have written a file that was covered.
    if (this.#covered.has(path)) return isKnown;

    const weights = await Promise.all(this.#claims.map((claim) => weigh(claim, path)));
    const believed = isKnown ? [] : await this.#believed(path);
    const isOwn = isKnown
      ? weights.some((weight) => weight !== 'none')
      : saves.every((save) => believed.some(({ at }) => Math.abs(save.at - at) < CLAIM_MS));
    if (isOwn) this.#secretFiles.adopt(path);
    return isOwn || isKnown;
  }

  /** Those of its own claims that are among the turn's first quick ones for a file. */
  async #believed(path: string): Promise<Claim[]> {
    const quick: Claim[] = [];
    for (const claim of claimsOfTurn.get(this.#secretFiles) ?? []) {
      if ((await weigh(claim, path)) === 'quick') quick.push(claim);
    }
    return quick.slice(0, MOST_CLAIMS).filter((claim) => this.#claims.includes(claim));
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

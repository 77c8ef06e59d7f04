// The code that a task points to. Showing it at the start saves a strong model turns, and a weak one its way.
import { posix } from 'node:path';
import { fenced } from '../../../core/fence.ts';
import { fill } from '../../../core/template.ts';
import { SYMLINK, type Trees } from '../../../git/trees.ts';
import { looksLikeTest } from '../../../verify/protected.ts';
import { openSource, type Source, textOf } from '../../../verify/source.ts';
import filesPrompt from '../../prompts/files.md?raw';
import { filesNamedIn, filesWithSymbols, importsOf, subjectsOf } from './clues.ts';
import { type Excerpt, type Extent, excerptsFor, extentOf } from './excerpt.ts';
import { type Passage, rankPassages, type Terms, termsOf } from './ranking.ts';

const MOST_CHARACTERS = 12_000;
/** With what an earlier role has read. */
const MOST_SHOWN = 48_000;
/** Unless a clue points to it, a larger file is shown in passages. */
const LARGEST_WHOLE_FILE = 4000;
const MOST_FILES_SEARCHED = 2000;
/** A larger one is data, or was generated. */
const LARGEST_FILE_SEARCHED = 300_000;
/** A passage is shown if it scores this share of the best one. A clue adds the same share to a file's passages. */
const CLOSE_ENOUGH = 0.5;

const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kts?|scala|rb|php|cs|swift|[ch](pp)?|cc|hs|exs?|sh|sql|vue|svelte)$/;
const ASIDE = /(^|\/)(\.[^/]+|docs?|examples?|samples?|bench\w*|vendor|third_party|dist|node_modules)\/|\.min\.js$/;

export interface RelevantFiles {
  excerpts: Excerpt[];
  /** Whether the task's own words point to files of code, and all of those are among the excerpts, whole. */
  areNamed: boolean;
}

/** The files that a clue points to, and then the passages that best fit the task's words, as many as can be shown. */
export async function findRelevantFiles(
  trees: Trees,
  tree: string,
  task: string,
  failing: string[],
): Promise<RelevantFiles> {
  const source = await openSource(trees, tree);
  const terms = termsOf([task, ...failing.map((path) => posix.parse(path).name.replace(/test|spec/gi, ' '))].join(' '));
  const [named, subjects] = [filesNamedIn(task, source), subjectsOf(failing, source)];
  const code = await readCode(source, terms, [...named, ...subjects]);
  const quoted = filesWithSymbols(task, code);
  // A failing test's fault often lies one import further than its subject.
  const clued = [...new Set([...named, ...subjects, ...quoted, ...importsOf(subjects, code)])];

  const chosen: Extent[] = [];
  let left = MOST_CHARACTERS;
  const isSmall = (path: string): boolean => (code.get(path)?.length ?? Number.NaN) <= LARGEST_WHOLE_FILE;
  const wholeFile = (path: string): Omit<Passage, 'score'> => {
    return { path, from: 1, to: Number.POSITIVE_INFINITY, characters: code.get(path)?.length ?? 0 };
  };
  const passages = bestOf(rankPassages(code, terms), clued).map((each) =>
    isSmall(each.path) ? wholeFile(each.path) : each,
  );
  const whole = clued.filter((path) => code.has(path)).map(wholeFile);
  for (const { characters, ...extent } of [...whole, ...passages]) {
    const isChosen = chosen.some(
      ({ path, from, to }) => path === extent.path && from <= extent.from && extent.to <= to,
    );
    if (isChosen || characters > left) continue;
    left -= characters;
    chosen.push(extent);
  }
  const excerpts = excerptsFor(chosen);
  const pointedTo = [...named, ...quoted].filter((path) => CODE.test(path) && !looksLikeTest(path));
  return { excerpts, areNamed: pointedTo.length > 0 && pointedTo.every((path) => excerpts.includes(path)) };
}

function bestOf(ranked: readonly Passage[], clued: readonly string[]): Passage[] {
  const bonus = CLOSE_ENOUGH * (ranked[0]?.score ?? 0);
  const raised = ranked.map((each) => (clued.includes(each.path) ? { ...each, score: each.score + bonus } : each));
  raised.sort((a, b) => b.score - a.score);
  return raised.filter(({ score }) => score >= CLOSE_ENOUGH * (raised[0]?.score ?? 0));
}

/** The text of these files and of the project's own code. In a large project, paths with the task's words go first. */
async function readCode(source: Source, terms: Terms, named: readonly string[]): Promise<Map<string, string>> {
  const own = [...source.files.keys()].filter((path) => CODE.test(path) && !ASIDE.test(path) && !looksLikeTest(path));
  const fit = new Map(
    own.map((path) => [path, [...terms.keys()].filter((term) => path.toLowerCase().includes(term)).length]),
  );
  const searched = own.sort((a, b) => Number(fit.get(b)) - Number(fit.get(a))).slice(0, MOST_FILES_SEARCHED);
  const contents = [...(await source.read([...named, ...searched]))];
  const texts = contents.filter(
    ([path, content]) => content.length <= LARGEST_FILE_SEARCHED && isText(source, path, content),
  );
  return new Map(texts.map(([path, content]) => [path, textOf(content)]));
}

const isText = ({ files }: Source, path: string, content: Buffer): boolean =>
  !content.includes(0) && files.get(path)?.mode !== SYMLINK;

/** Those of the excerpts that are text and fit, as the first part of a prompt. */
export async function showRelevantFiles(
  trees: Trees,
  tree: string,
  excerpts: readonly Excerpt[],
  room: number,
): Promise<string> {
  const source = await openSource(trees, tree);
  const extents = excerpts.map(extentOf);
  const contents = await source.read(extents.map(({ path }) => path));
  const shown: string[] = [];
  let left = Math.min(room, MOST_SHOWN);
  for (const { path, from, to } of extents) {
    const content = contents.get(path);
    if (!content || !isText(source, path, content)) continue;
    const all = textOf(content).trimEnd().split('\n');
    const lines = all.slice(from - 1, to);
    const text = lines.join('\n');
    if (text === '' || text.length > left) continue;
    left -= text.length;
    const part = lines.length < all.length ? `, lines ${from}-${from + lines.length - 1} of ${all.length}` : '';
    shown.push(`${path}${part}\n${fenced(text, /\.(\w+)$/.exec(path)?.[1])}`);
  }
  return shown.length > 0 ? `${fill(filesPrompt, { files: shown.join('\n\n') })}\n\n` : '';
}

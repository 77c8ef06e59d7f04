// Ranks source files, and passages within them, by the words that they share with a task. The measure is BM25.
import { posix } from 'node:path';

const MOST_TERMS = 60;
/** BM25's usual constants: how soon repeats stop counting, and how much a text's length counts against it. */
const [SATURATION, LENGTH_WEIGHT] = [1.2, 0.75];
/** A word in a file's name counts like this many in its text. */
const NAME_WEIGHT = 2;
const PASSAGE_LINES = 30;

const FILLER = new Set(
  `about add added after all also and any are because been before being bug but can case closes could does don for from
  fix fixed fixes has have instead into issue its make more not now only other please should signed some than that the
  their them then there these this use used using was were when where which while will with without would you`.split(
    /\s+/,
  ),
);

/** The words to look for, in lower case, each with its weight. A name from the code says more than a word of prose. */
export type Terms = ReadonlyMap<string, number>;

export function termsOf(task: string): Terms {
  const terms = new Map<string, number>();
  const add = (word: string, weight: number): void => {
    if (word.length < 3 || FILLER.has(word) || (terms.size === MOST_TERMS && !terms.has(word))) return;
    terms.set(word, Math.max(weight, terms.get(word) ?? 0));
  };
  for (const [word] of task.replace(/https?:\S+/g, '').matchAll(/[A-Za-z]\w{2,79}/g)) {
    const parts = word.split(/_+|(?<=[a-z])(?=[A-Z])/).map((part) => part.toLowerCase());
    if (parts.length > 1) add(word.toLowerCase(), 2);
    for (const part of parts) if (!FILLER.has(part)) add(stemOf(part), parts.length > 1 ? 0.5 : 1);
  }
  return terms;
}

const stemOf = (word: string): string => word.replace(/(?<=\w{4})(ing|ed|es|s|e)$/, '');

function occurrences(text: string, term: string): number {
  let count = 0;
  for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) count++;
  return count;
}

/** A term says less the more texts have it. */
function weighed(terms: Terms, texts: readonly string[]): Terms {
  const rarity = (term: string): number => {
    const having = texts.filter((text) => text.includes(term)).length;
    return Math.log(1 + (texts.length - having + 0.5) / (having + 0.5));
  };
  return new Map([...terms].map(([term, weight]) => [term, weight * rarity(term)]));
}

function scoresOf(texts: readonly string[], terms: Terms): number[] {
  const usualLength = texts.reduce((sum, { length }) => sum + length, 0) / texts.length || 1;
  return texts.map((text) => {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * text.length) / usualLength);
    let score = 0;
    for (const [term, weight] of terms) {
      const count = occurrences(text, term);
      score += (weight * count) / (count + damping);
    }
    return score;
  });
}

export interface Passage {
  path: string;
  /** Lines, counted from 1. */
  from: number;
  to: number;
  characters: number;
  score: number;
}

/** The passages of these files that have any of the terms, best first. A passage shares in its file's score. */
export function rankPassages(files: ReadonlyMap<string, string>, terms: Terms): Passage[] {
  const [paths, texts] = [[...files.keys()], [...files.values()].map((text) => text.toLowerCase())];
  const inFiles = weighed(terms, texts);
  const fileScores = scoresOf(texts, inFiles).map((score, n) => {
    const name = posix.parse(paths[n] as string).name.toLowerCase();
    return score + NAME_WEIGHT * (scoresOf([name], inFiles)[0] as number);
  });

  const passages = texts.flatMap((text, file) => {
    const lines = text.replace(/\n$/, '').split('\n');
    return Array.from({ length: Math.ceil(lines.length / PASSAGE_LINES) }, (_, n) => {
      const own = lines.slice(n * PASSAGE_LINES, (n + 1) * PASSAGE_LINES);
      return { file, from: n * PASSAGE_LINES + 1, to: n * PASSAGE_LINES + own.length, text: own.join('\n') };
    });
  });
  const bodies = passages.map(({ text }) => text);
  const scores = scoresOf(bodies, weighed(terms, bodies));
  return passages
    .map(({ file, from, to, text }, n) => {
      const score = (scores[n] as number) + (fileScores[file] as number);
      return { path: paths[file] as string, from, to, characters: text.length + 1, score };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
}

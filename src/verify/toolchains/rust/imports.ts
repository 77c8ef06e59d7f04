// What the `use` lines of test code import. They are taken apart, so that regrouping them changes no test.
import type { Crate, Placed } from './crate.ts';

const STANDARD = new Set(['std', 'core', 'alloc']);

interface Import {
  path: string[];
  /** What the code calls it. */
  name: string;
}

/** An import, and a word that code must have to depend on it. With no word, all code in its module does. */
export type Dependence = Placed & { word?: string };

/** The word for a name that stands by itself, as an imported one does, and not after `.` or `::`. */
export const bare = (name: string): string => `use ${name}`;

export const bareNamesIn = (tokens: readonly string[]): string[] =>
  tokens
    .filter((_, at) =>
      tokens[at - 1] === '.' ? tokens[at - 2] === '.' : tokens[at - 1] !== ':' || tokens[at - 2] !== ':',
    )
    .map(bare);

/** `use a::{b, c as d}` gives `a::b` named `b`, and `a::c` named `d`. */
function importsOf({ head }: Placed): Import[] {
  const imports: Import[] = [];
  const prefixes: string[][] = [];
  let words: string[] = [];
  for (const token of [...head.slice(head.indexOf('use') + 1), ',']) {
    if (token === ':') continue;
    if (!'{},'.includes(token)) {
      words.push(token);
      continue;
    }
    const alias = words.at(-2) === 'as' ? words.splice(-2)[1] : undefined;
    if (token === '{') prefixes.push(words);
    else if (words.length > 0) {
      const path = [...prefixes.flat(), ...words].filter((part) => part !== 'self');
      imports.push({ path, name: alias ?? path.at(-1) ?? '' });
    }
    if (token === '}') prefixes.pop();
    words = [];
  }
  return imports;
}

/** The imports of a `use` that could make a test mean other code than it did. */
export function dependencesOn(use: Placed, { defined }: Crate): Dependence[] {
  const parent = ['crate', ...use.module.split('::').slice(0, -2)].join('::');
  return importsOf(use).flatMap(({ path, name }) => {
    const [last = '', folder] = [path.at(-1), path.slice(0, -1).join('::')];
    const from = folder === parent ? 'super' : folder;
    const item = { ...use, head: [...(use.head[0] === 'pub' ? ['pub'] : []), from, last, name] };
    // A trait is used through its methods.
    const byMethods = (defined.get(last) ?? []).map((word) => ({ ...item, word }));
    // `super` is the code under test, however it is imported. The standard library can only stand in for a namesake.
    const isHarmless = name === last && (from === 'super' || (STANDARD.has(path[0] ?? '') && !defined.has(name)));
    if (isHarmless) return byMethods;
    // No word tells what uses a glob.
    return name === '*' ? item : [{ ...item, word: bare(name) }, ...byMethods];
  });
}

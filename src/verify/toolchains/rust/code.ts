// Finds the code of a test that lies in a source file, so that a change to it shows.
import { posix } from 'node:path';
import { hashOf } from '../../../core/hash.ts';
import { type Source, textOf } from '../../source.ts';
import type { InlineTest, Test } from '../toolchain.ts';
import { type Crate, crateAt, isTest, type Placed, typeOf } from './crate.ts';
import { bareNamesIn, type Dependence, dependencesOn } from './imports.ts';
import { tokensOf } from './syntax.ts';

const FENCE = /^(```|~~~)/;
const FENCED = /^[ \t]*(```+|~~~+)([^\n]*)\n(.*?)^[ \t]*\1/gms;
const RUST_FENCE = /^($|rust|no_run|ignore|should_panic|compile_fail|edition)/;

const INCLUDED_MARKDOWN = /\binclude_str!\(\s*"([^"]+\.md)"/g;

const includedBy = (file: string, text: string): string[] =>
  [...text.matchAll(INCLUDED_MARKDOWN)].map(([, name = '']) => posix.join(posix.dirname(file), name));

/** The Rust files, and the Markdown files that they include, whose examples are tests. */
export async function rustFiles(source: Source): Promise<Map<string, string>> {
  const read = async (paths: string[]): Promise<[string, string][]> =>
    [...(await source.read(paths))].map(([path, content]) => [path, textOf(content)]);
  const code = await read([...source.files.keys()].filter((path) => path.endsWith('.rs')));
  const included = code.flatMap(([path, text]) => includedBy(path, text));
  return new Map([...code, ...(await read([...new Set(included)]))]);
}

/** A function that gives the file and the code of a crate's test, from the parts of its name. */
export function locator(crate: Crate): (path: readonly string[]) => Pick<Test, 'file' | 'code'> {
  const byModule = new Map<string, Placed[]>([...crate.modules.keys()].map((module) => [module, []]));
  for (const item of crate.items) byModule.get(item.module)?.push(item);
  const helpers = crate.items
    .filter((item) => item.isTestOnly && !isTest(item))
    .flatMap((item) => (item.kind === 'use' ? dependencesOn(item, crate) : namesOf(item).length > 0 ? item : []));
  const inReach = new Map<string, Placed[]>();

  return (path) => {
    let [module, depth] = ['', 0];
    while (depth < path.length - 1 && byModule.has(`${module}${path[depth]}::`)) module += `${path[depth++]}::`;
    const [items, name] = [byModule.get(module) ?? [], path[depth] ?? ''];
    const written = items.filter((item) => item.kind === 'fn' && item.name === name);
    // Otherwise a macro made it, from a call that has its name.
    const own = written[0] ? written : items.filter((item) => item.kind === 'other' && wordsOf(item).includes(name));
    const file = crate.modules.get(module) as string;
    if (own.length === 0) return { file };
    if (!inReach.has(module)) inReach.set(module, visibleFrom(module, helpers));
    return { file, code: codeOf(own, inReach.get(module) ?? []) };
  };
}

const wordsOf = ({ attributes, head, body = [] }: Placed): string[] =>
  [attributes.flatMap((attribute) => attribute.split(' ')), head, body].flat();

/** The words that code must have, all of them, to be using an item. */
function namesOf(item: Dependence): string[] {
  if (item.kind === 'impl') return [typeOf(item)];
  if (item.kind === 'use') return item.word ? [item.word] : [];
  if (item.kind === 'other') return item.body ? item.body.filter((_, at, all) => all[at + 1] === ':').slice(0, 1) : [];
  return item.owner ? [item.owner, item.name] : [item.name];
}

/** The helpers of a module and of those around it, and the public ones of others where no such has their name. */
function visibleFrom(module: string, helpers: readonly Placed[]): Placed[] {
  const near = helpers.filter((item) => module.startsWith(item.module));
  const taken = new Set(near.map((item) => String(namesOf(item))));
  const isPublic = ({ kind, head }: Placed): boolean => head[0] === 'pub' || kind === 'macro_rules' || kind === 'impl';
  return [...near, ...helpers.filter((item) => isPublic(item) && !taken.has(String(namesOf(item))))];
}

function codeOf(own: readonly Placed[], helpers: readonly Placed[]): NonNullable<Test['code']> {
  const used = new Set<Placed>();
  const words = new Set<string>();
  for (let found = own; found.length > 0; ) {
    for (const item of found) {
      used.add(item);
      const tokens = wordsOf(item);
      for (const word of [...tokens, ...bareNamesIn(tokens)]) words.add(word);
    }
    found = helpers.filter((item) => !used.has(item) && namesOf(item).every((name) => words.has(name)));
  }
  const texts = [...new Set([...used].map((item) => wordsOf(item).join(' ')))].sort();
  return { hash: hashOf(JSON.stringify(texts)), files: [...new Set([...used].map(({ file }) => file))] };
}

/** The example whose fence opens on this line of a file, counted from 1. In a block comment, rustdoc is one short. */
export function exampleAt(file: string, lines: readonly string[], line: number): Test['code'] {
  const textAt = (at: number): string => (lines[at] ?? '```').replace(/^\s*(\/\/[/!]|\*(?=\s))?\s*/, '');
  const start = [line - 1, line].find((at) => at < lines.length && FENCE.test(textAt(at)));
  if (start === undefined) return undefined;
  const example = [textAt(start)];
  for (let at = start + 1; !FENCE.test(textAt(at)); at++) example.push(textAt(at));
  return { hash: hashOf(JSON.stringify(tokensOf(example.join('\n')))), files: [file] };
}

/** All examples in the Markdown that a file includes. Rustdoc gives each a line of that file, which says little. */
export function includedExamples(file: string, texts: ReadonlyMap<string, string>): Test['code'] {
  const files = includedBy(file, texts.get(file) ?? '').filter((path) => texts.has(path));
  const blocks = files.flatMap((path) => [...(texts.get(path) ?? '').matchAll(FENCED)]);
  const examples = blocks.filter(([, , language = '']) => RUST_FENCE.test(language.trim()));
  const code = examples.map(([, , language, body = '']) => [language?.trim(), tokensOf(body)]);
  return files.length > 0 ? { hash: hashOf(JSON.stringify(code)), files } : undefined;
}

/** The test functions of the crates with the usual root files, whether or not they build. */
export async function inlineTests(source: Source): Promise<InlineTest[]> {
  const texts = await rustFiles(source);
  const roots = [...texts.keys()].filter((path) => /(^|\/)src\/(lib|main|bin\/[^/]+(\/main)?)\.rs$/.test(path));
  return roots.flatMap((root) => {
    const crate = crateAt(root, texts);
    const locate = locator(crate);
    const paths = crate.items.filter(isTest).map(({ module, name }) => (module + name).split('::'));
    return paths.map((path) => ({ path, ...locate(path) }));
  });
}

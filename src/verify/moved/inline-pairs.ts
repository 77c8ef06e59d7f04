// Finds the tests in source files that were only renamed or extended. No frozen run shows that their old code passes.
import { type Source, textOf } from '../source.ts';
import { allOf, functionName, namesIn } from '../suspicion/code.ts';
import { fieldOf, type SyntaxNode } from '../syntax/node.ts';
import { parse } from '../syntax/parse.ts';
import type { InlineTest } from '../toolchains/toolchain.ts';
import { keeps } from './same-code.ts';

/** The function of each test, where its file has just one of that name. */
async function functionsOf<T extends InlineTest>(source: Source, tests: readonly T[]): Promise<Map<T, SyntaxNode>> {
  const found = new Map<T, SyntaxNode>();
  for (const [path, content] of await source.read([...new Set(tests.map(({ file }) => file))])) {
    const file = await parse(path, textOf(content));
    const functions = file ? allOf(file.root, 'function') : [];
    for (const test of tests.filter((each) => each.file === path && each.code)) {
      const [only, other] = functions.filter((node) => functionName(node) === test.path.at(-1));
      if (only && !other) found.set(test, only);
    }
  }
  return found;
}

/** In a test that must panic, one more assertion could be what does. */
function mustPanic(node: SyntaxNode): boolean {
  const earlier = node.parent?.children.filter(({ end }) => end <= node.start) ?? [];
  const attributes = earlier.slice(earlier.findLastIndex(({ type }) => type !== 'attribute_item') + 1);
  return attributes.some(({ text }) => text.includes('should_panic'));
}

interface Side<T> {
  source: Source;
  tests: readonly T[];
}

/**
 * For each such old test, the one that it has become. `testsIn` reads a tree's inline tests with the hashes of their code.
 */
export async function extendedTests<T extends InlineTest>(
  before: Side<T>,
  after: Side<T>,
  testsIn: (source: Source) => Promise<InlineTest[]>,
): Promise<Map<T, T>> {
  const [olds, news] = [await functionsOf(before.source, before.tests), await functionsOf(after.source, after.tests)];
  const pairs: { from: T; to: T; old: SyntaxNode; now: SyntaxNode }[] = [];
  for (const [from, old] of olds) {
    const body = fieldOf(old, 'body');
    const terms = { paths: [from.file, from.file] as const, taken: new Set(namesIn(body)), hasMoreCases: false, body };
    const isSuccessor = (now: SyntaxNode): boolean =>
      keeps(old, now, terms, fieldOf(old, 'name')) && (!mustPanic(old) || keeps(now, old, terms, fieldOf(now, 'name')));
    const fitting = [...news].filter(([, now]) => isSuccessor(now));
    const [to, now] = fitting.find(([test]) => test.path.at(-1) === from.path.at(-1)) ?? fitting[0] ?? [];
    if (!to || !now) continue;
    pairs.push({ from, to, old, now });
    news.delete(to);
  }
  if (pairs.length === 0) return new Map();

  // With its old function put back, a test has its old hash exactly if its attributes and helpers are the same too.
  async function read(paths: readonly string[]): Promise<Map<string, Buffer>> {
    const contents = await after.source.read(paths);
    for (const { to, old, now } of [...pairs].sort((one, other) => other.now.start - one.now.start)) {
      if (!contents.has(to.file)) continue;
      const text = textOf(contents.get(to.file));
      contents.set(to.file, Buffer.from(text.slice(0, now.start) + old.text + text.slice(now.end)));
    }
    return contents;
  }
  const restored = await testsIn({ ...after.source, read });
  const isRestored = ({ from, to }: { from: T; to: T }): boolean =>
    restored.some(
      ({ file, path, code }) => file === to.file && path.at(-1) === from.path.at(-1) && code?.hash === from.code?.hash,
    );
  return new Map(pairs.filter(isRestored).map(({ from, to }) => [from, to]));
}

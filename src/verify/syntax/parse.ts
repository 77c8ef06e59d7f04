import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { oneAtATime } from '../../core/slots.ts';
import { dialectOf } from './languages.ts';
import type { ParsedFile, SyntaxNode } from './node.ts';

/** Longer files are generated or hold data, and their trees would take hundreds of megabytes. */
export const MAX_CHARACTERS = 1_000_000;

const PACKAGE = '@vscode/tree-sitter-wasm';
const parsers = new Map<string, Promise<TreeSitter.Parser>>();
let started: Promise<void> | undefined;

/** These features of V8 are on by default. */
const OPTIMISATIONS = ['wasm-dynamic-tiering', 'wasm-tier-up', 'wasm-lazy-compilation'];
const inOrder = oneAtATime();

/**
 * V8 would spend up to 0.7 s on optimising a grammar's huge functions, and parsing gets no faster for it. The flags are
 * set back afterwards, since V8 uses its caches of compiled code only under the flags with which they were made.
 */
async function withoutOptimising<T>(load: () => Promise<T>): Promise<T> {
  setFlagsFromString(OPTIMISATIONS.map((flag) => `--no-${flag}`).join(' '));
  // Node 24 does not wait for this kind of compilation, and would end if it had nothing else to do.
  const keepAlive = setInterval(() => {}, 1000);
  try {
    return await load();
  } finally {
    clearInterval(keepAlive);
    setFlagsFromString(OPTIMISATIONS.map((flag) => `--${flag}`).join(' '));
  }
}

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  const require = createRequire(import.meta.url);
  const { Language, Parser }: typeof TreeSitter = require(PACKAGE);
  started ??= Parser.init();
  await started;
  return new Parser().setLanguage(await Language.load(require.resolve(`${PACKAGE}/wasm/tree-sitter-${grammar}.wasm`)));
}

/** Gives nothing for a file that is too long, or in a language that has no grammar here. */
export async function parse(path: string, text: string): Promise<ParsedFile | undefined> {
  const dialect = dialectOf(path);
  if (!dialect || text.length > MAX_CHARACTERS) return undefined;
  const parser = parsers.get(dialect.grammar) ?? inOrder(() => withoutOptimising(() => loadParser(dialect.grammar)));
  parsers.set(dialect.grammar, parser);
  const tree = (await parser).parse(text) as TreeSitter.Tree;
  const cursor = tree.walk();
  try {
    return { path, language: dialect.language, text, ...copyTree(cursor, text) };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** The parser's own tree lies in WebAssembly memory, which is slow to read and must be freed by hand. */
function copyTree(cursor: TreeSitter.TreeCursor, text: string): Pick<ParsedFile, 'root' | 'errorLine'> {
  let errorLine: number | undefined;
  function copyNode(parent: SyntaxNode | undefined): SyntaxNode {
    const { nodeType: type, nodeIsNamed: named, startIndex: start, endIndex: end } = cursor;
    const [line, endLine] = [cursor.startPosition.row + 1, cursor.endPosition.row + 1];
    const field = cursor.currentFieldName ?? undefined;
    const node = { type, named, field, start, end, line, endLine, text: text.slice(start, end), parent, children: [] };
    if (type === 'ERROR' || (start === end && cursor.nodeIsMissing)) errorLine ??= line;
    if (!type.endsWith('comment')) parent?.children.push(node);
    return node;
  }

  const root = copyNode(undefined);
  for (let node = root; ; ) {
    if (cursor.gotoFirstChild()) {
      node = copyNode(node);
      continue;
    }
    while (!cursor.gotoNextSibling()) {
      if (!cursor.gotoParent()) return { root, errorLine };
      node = node.parent as SyntaxNode;
    }
    node = copyNode(node.parent);
  }
}

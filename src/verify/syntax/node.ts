// A syntax tree as plain data, with the node types of tree-sitter's grammars.
import type { Language } from './languages.ts';

export interface SyntaxNode {
  /** A rule of the grammar, such as `if_statement`, or the text of a keyword or operator. */
  type: string;
  /** False for keywords, operators and punctuation. */
  named: boolean;
  /** Its role in its parent, such as `condition` or `body`. */
  field: string | undefined;
  /** Offsets in the file's text. */
  start: number;
  end: number;
  /** Counted from 1. */
  line: number;
  endLine: number;
  text: string;
  parent: SyntaxNode | undefined;
  /** Without comments. */
  children: SyntaxNode[];
}

export interface ParsedFile {
  path: string;
  language: Language;
  text: string;
  root: SyntaxNode;
  /** The line of the first syntax error, if there is one. The tree then holds what could be read. */
  errorLine: number | undefined;
}

export const fieldOf = (node: SyntaxNode | undefined, field: string): SyntaxNode | undefined =>
  node?.children.find((child) => child.field === field);

export const namedChildren = (node: SyntaxNode | undefined): SyntaxNode[] =>
  node?.children.filter(({ named }) => named) ?? [];

/** A node and all below it, in the order of the text. It does not go below a node for which `enters` is false. */
export function* descendants(root: SyntaxNode, enters?: (node: SyntaxNode) => boolean): Generator<SyntaxNode> {
  const waiting = [root];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    yield node;
    if (enters && !enters(node)) continue;
    for (let at = node.children.length - 1; at >= 0; at--) waiting.push(node.children[at] as SyntaxNode);
  }
}

/** A node's parent, then that one's parent, and so on to the root. */
export function* ancestors(node: SyntaxNode): Generator<SyntaxNode> {
  for (let above = node.parent; above; above = above.parent) yield above;
}

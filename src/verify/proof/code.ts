// Divides a file into its functions and its top-level statements, and reads each without comments, layout or types.
import { ancestors, descendants, fieldOf, namedChildren, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import type { Grammar } from './grammar.ts';
import { GRAMMARS } from './grammars.ts';

export const TOP_LEVEL = 'top level';

export interface Token {
  text: string;
  /** Absent for the mark at the end of a statement or an expression. */
  node?: SyntaxNode;
}

/** One function, or all of a file's top-level statements. The named functions inside it are not part of it. */
export interface Code {
  name: string;
  fn: SyntaxNode | undefined;
  /** The function with its decorators and its declaration, or else each statement. */
  roots: SyntaxNode[];
  /** In the order of the text. */
  nodes: SyntaxNode[];
  tokens: Token[];
}

/** With a mark at the end of each of these, the tokens need no parentheses, braces or indentation. */
const MARKED = /_(statement|expression|operator|clause)$|^(await|lambda|tuple)$/;
const GROUPING = /^parenthesized_expression$|parameters$|block$|^compound_statement$/;
const QUOTE = /^(['"]|'''|""")$/;

export function codeOf(file: ParsedFile): Code[] {
  const grammar = GRAMMARS[file.language];
  const isCode = (node: SyntaxNode): boolean => !grammar.isInert(node);
  const functions = new Map<SyntaxNode, { name: string; fn: SyntaxNode }>();
  for (const fn of descendants(file.root, isCode)) {
    const isFunction = fn.named && grammar.functions.includes(fn.type) && fieldOf(fn, 'body') && isCode(fn);
    const name = isFunction && (grammar.nameOf ? grammar.nameOf(fn) : fieldOf(fn, 'name')?.text);
    if (name) functions.set(withWrappers(fn, grammar), { name: [...ownersOf(fn, grammar), name].join('.'), fn });
  }

  function read(roots: SyntaxNode[]): Pick<Code, 'roots' | 'nodes' | 'tokens'> {
    const nodes = roots.flatMap((root) => ownNodes(root, grammar, (node) => node !== root && functions.has(node)));
    return { roots, nodes, tokens: tokensOf(nodes, grammar) };
  }
  const isOwn = (node: SyntaxNode): boolean => isCode(node) && !functions.has(node);
  const isStatement = (node: SyntaxNode): boolean => node.named && grammar.topLevel.includes(node.type);
  const statements = [...descendants(file.root, (node) => isOwn(node) && !isStatement(node))];
  return [
    { name: TOP_LEVEL, fn: undefined, ...read(statements.filter((node) => isStatement(node) && isOwn(node))) },
    ...[...functions].map(([root, named]) => ({ ...named, ...read([root]) })),
  ];
}

function withWrappers(fn: SyntaxNode, { wrappers = [] }: Grammar): SyntaxNode {
  let outermost = fn;
  for (const above of ancestors(fn)) {
    const hasOthers = namedChildren(above).some((child) => child !== outermost && child.type === outermost.type);
    if (!wrappers.includes(above.type) || hasOthers) break;
    outermost = above;
  }
  return outermost;
}

const ownersOf = (fn: SyntaxNode, { owners }: Grammar): string[] =>
  [...ancestors(fn)]
    .filter(({ type }) => owners.includes(type))
    .flatMap((owner) => (fieldOf(owner, 'name') ?? fieldOf(owner, 'type'))?.text.replace(/<.*/s, '') ?? [])
    .reverse();

function ownNodes(root: SyntaxNode, grammar: Grammar, isOthers: (node: SyntaxNode) => boolean): SyntaxNode[] {
  const isErased = (node: SyntaxNode): boolean =>
    grammar.transparent?.includes(node.parent?.type ?? '') === true && node.parent?.children[0] !== node;
  const isOwn = (node: SyntaxNode): boolean => !isOthers(node) && !isErased(node) && !grammar.isInert(node);
  return [...descendants(root, isOwn)].filter(isOwn);
}

function tokensOf(nodes: readonly SyntaxNode[], { transparent = [] }: Grammar): Token[] {
  const tokens: Token[] = [];
  const open: SyntaxNode[] = [];
  for (const node of nodes) {
    for (; (open.at(-1)?.end ?? Infinity) <= node.start; open.pop()) tokens.push({ text: '\n' });
    const { type, text, named, parent, children } = node;
    if (named && MARKED.test(type) && !GROUPING.test(type) && !transparent.includes(type)) open.push(node);

    const isLayout = !named && (/^[,;]$/.test(text) || (/^[(){}]$/.test(text) && GROUPING.test(parent?.type ?? '')));
    // Some grammars give the text between two escape sequences no node of its own.
    const isLeaf = children.length === 0 || type === 'string_content';
    if (!isLeaf || isLayout || type === 'line_continuation' || type === 'empty_statement') continue;
    tokens.push({ node, text: QUOTE.test(text) ? '"' : type === 'jsx_text' ? text.trim().replace(/\s+/g, ' ') : text });
  }
  return [...tokens, ...open.map(() => ({ text: '\n' }))];
}

/** Code that reads the same here means the same. */
export const gistOf = (tokens: readonly Token[]): string =>
  tokens.map(({ text }) => text.replaceAll('\r\n', '\n')).join('\0');

export const isInside = (inner: SyntaxNode | undefined, outer: SyntaxNode): boolean =>
  inner !== undefined && inner.start >= outer.start && inner.end <= outer.end;

/** Whether a node stands in a list of statements. */
export const isInBlock = ({ named, field, parent }: SyntaxNode, { blocks }: Grammar): boolean =>
  named && (!field || field === 'body') && blocks.includes(parent?.type ?? '');

/** The first statement of a function that other code may be put before. */
export function firstStatementOf({ fn, nodes }: Code, grammar: Grammar): SyntaxNode | undefined {
  const body = fieldOf(fn, 'body');
  const isOutermost = ({ parent }: SyntaxNode): boolean =>
    parent === body || (parent?.parent === body && parent?.type === 'statement_list');
  return nodes.find((node) => isInBlock(node, grammar) && isOutermost(node) && !grammar.mustStayFirst?.(node));
}

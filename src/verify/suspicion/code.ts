// Reads the parts of functions, calls and bindings, in the same way for every language.
import { ancestors, descendants, fieldOf, namedChildren, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import { parse } from '../syntax/parse.ts';
import { type Role, roleOf } from './grammar.ts';

const RUST_MACRO = /\b((?:debug_)?assert\w*|matches|format|panic|write|writeln)!(?=\s*\()|\bvec!(?=\[)/g;

/** Also reads JSON, as JavaScript, and the arguments of Rust's common macros, which the grammar leaves as tokens. */
export async function parseCode(path: string, text: string): Promise<ParsedFile | undefined> {
  const asCall = (macro: string, name?: string): string => (name ? `${name} ` : ' '.repeat(macro.length));
  const file = path.endsWith('.json')
    ? await parse(`${path}.js`, `(${text})`)
    : await parse(path, path.endsWith('.rs') ? text.replace(RUST_MACRO, asCall) : text);
  return file && { ...file, path, text };
}

export const withMacros = async (file: ParsedFile): Promise<ParsedFile> =>
  (file.language === 'rust' && (await parseCode(file.path, file.text))) || file;

export const firstField = (node: SyntaxNode | undefined, ...fields: string[]): SyntaxNode | undefined =>
  fields.map((field) => fieldOf(node, field)).find(Boolean);

export const allOf = (root: SyntaxNode, role: Role, enters?: (node: SyntaxNode) => boolean): SyntaxNode[] =>
  [...descendants(root, enters)].filter((node) => roleOf(node) === role);

export function enclosing(node: SyntaxNode, role: Role): SyntaxNode | undefined {
  for (const above of ancestors(node)) if (roleOf(above) === role) return above;
  return undefined;
}

/** The expression without the brackets and casts around it. */
export function unwrap(outer: SyntaxNode): SyntaxNode {
  for (let node = outer; ; ) {
    const parts = namedChildren(node);
    const wraps = roleOf(node) === 'wrapper' || (node.type === 'expression_list' && parts.length === 1);
    const inner = wraps && (firstField(node, 'value', 'body', 'operand') ?? parts[0]);
    if (!inner) return node;
    node = inner;
  }
}

export const namesIn = (node: SyntaxNode | undefined): string[] =>
  node ? allOf(node, 'name').map(({ text }) => text) : [];

/** The `c` of `a.b.c`, or the name that a C declarator declares. */
export function lastName(outer: SyntaxNode | undefined): string {
  let node = outer && unwrap(outer);
  while (node && roleOf(node) !== 'name') {
    node = firstField(node, 'property', 'attribute', 'field', 'name', 'declarator', 'function', 'type');
  }
  return node?.text ?? '';
}

const targetOfCall = (call: SyntaxNode): SyntaxNode | undefined =>
  firstField(call, 'function', 'constructor', 'macro', 'name', 'type');

export const calleeOf = (call: SyntaxNode): string => lastName(targetOfCall(call));

/** What stands before the dot of a member or of a method's call. */
export function receiverOf(node: SyntaxNode): SyntaxNode | undefined {
  const member = roleOf(node) === 'call' && !fieldOf(node, 'object') ? targetOfCall(node) : node;
  if (member !== node && roleOf(member) !== 'member') return undefined;
  return firstField(member, 'object', 'operand', 'value', 'argument', 'path', 'scope', 'array');
}

export const argumentsOf = (call: SyntaxNode): SyntaxNode[] =>
  namedChildren(fieldOf(call, 'arguments') ?? call.children.find(({ type }) => type === 'token_tree'));

/** Such as `==`, `!` or `not in`. */
export const operatorOf = (node: SyntaxNode): string =>
  roleOf(node) === 'operation' ? (node.children.find(({ named }) => !named)?.type ?? '') : '';

export const targetOf = (binding: SyntaxNode): SyntaxNode | undefined =>
  firstField(binding, 'left', 'name', 'pattern', 'declarator', 'property', 'key');

export const assignedBy = (binding: SyntaxNode): SyntaxNode | undefined => firstField(binding, 'right', 'value');

/** A function's own name, or that of the variable or property which holds it. */
export function functionName(node: SyntaxNode): string {
  const own = firstField(node, 'name', 'declarator');
  if (own) return lastName(own);
  const holder = node.parent?.type === 'expression_list' ? node.parent.parent : node.parent;
  return holder && ['binding', 'pair'].includes(roleOf(holder) ?? '') ? lastName(targetOf(holder)) : '';
}

export function parametersOf(node: SyntaxNode): string[] {
  let holder: SyntaxNode | undefined = node;
  while (holder && !firstField(holder, 'parameters', 'parameter')) holder = fieldOf(holder, 'declarator');
  const list = firstField(holder, 'parameters', 'parameter');
  const names = list ? [...descendants(list, ({ field }) => field !== 'type')] : [];
  return names
    .filter(({ type, field }) => /^identifier$|identifier_pattern$/.test(type) && field !== 'type')
    .map(({ text }) => text)
    .filter((name) => name !== 'self' && name !== 'cls');
}

/** The statements of a block, or else the one statement or expression itself. */
export function statementsOf(outer: SyntaxNode | undefined): SyntaxNode[] {
  if (!outer) return [];
  const node = unwrap(outer);
  if (roleOf(node) !== 'block') return [node];
  return namedChildren(node)
    .flatMap((child) => (child.type === 'statement_list' ? namedChildren(child) : child))
    .filter(({ type }) => type !== 'empty_statement')
    .map(unwrap);
}

/** The expressions that a function returns, with the last one of a body that needs no `return`. */
export function resultsOf(node: SyntaxNode): SyntaxNode[] {
  const body = fieldOf(node, 'body');
  if (!body) return [];
  const returned = allOf(body, 'return', (below) => roleOf(below) !== 'function').flatMap(namedChildren);
  const last = roleOf(body) === 'block' ? namedChildren(body).at(-1) : body;
  const isTail = last === body || (node.type === 'function_item' && !last?.text.endsWith(';'));
  return (last && isTail && roleOf(last) !== 'return' ? [...returned, last] : returned).map(unwrap);
}

export interface Branch {
  condition: SyntaxNode;
  whenTrue: SyntaxNode | undefined;
  whenFalse: SyntaxNode | undefined;
}

export function branchOf(node: SyntaxNode): Branch {
  const condition = fieldOf(node, 'condition');
  if (condition) return { condition, whenTrue: fieldOf(node, 'consequence'), whenFalse: fieldOf(node, 'alternative') };
  // Python's `a if b else c` has no fields.
  const [whenTrue, middle = node, whenFalse] = namedChildren(node);
  return { condition: middle, whenTrue, whenFalse };
}

/** A node's tokens, without layout or comments. A string is one token. */
export const tokensIn = (root: SyntaxNode): string[] =>
  [...descendants(root, (node) => roleOf(node) !== 'string')]
    .filter((node) => node.children.length === 0 || roleOf(node) === 'string')
    .map(({ text }) => text);

/** The items of a Rust file that are compiled for its tests alone. */
export function inlineTestsOf({ language, root }: ParsedFile): SyntaxNode[] {
  if (language !== 'rust') return [];
  const marksTests = /^#\[(cfg\((all\((.*,)?)?test[,)]|(\w+::)*(test|rstest|test_case)\b)/;
  return allOf(root, 'annotation', (node) => roleOf(node) !== 'function')
    .filter(({ text }) => marksTests.test(text.replace(/\s/g, '')))
    .flatMap((mark) => {
      const after = mark.parent?.children.slice(mark.parent.children.indexOf(mark)) ?? [];
      return after.slice(0, after.findIndex((node) => roleOf(node) !== 'annotation') + 1);
    });
}

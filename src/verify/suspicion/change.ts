// The source that a change added, and what its names stand for.
import { descendants, fieldOf, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import {
  assignedBy,
  enclosing,
  functionName,
  inlineTestsOf,
  lastName,
  namesIn,
  parametersOf,
  resultsOf,
  targetOf,
} from './code.ts';
import { roleOf } from './grammar.ts';
import type { Resolve } from './values.ts';

const CALLER_LEVELS = 3;
const MAX_QUOTED = 100;

export interface SourceFile extends ParsedFile {
  /** Every named node outside the file's inline tests. */
  nodes: SyntaxNode[];
  addedLines: ReadonlySet<number>;
}

export interface SourceChange {
  files: SourceFile[];
  /** The changed files as the base had them. All of their lines count as added. */
  before: SourceFile[];
}

export function sourceFile(file: ParsedFile, added?: ReadonlySet<number>): SourceFile {
  const tests = new Set(inlineTestsOf(file));
  const nodes = [...descendants(file.root, (node) => !tests.has(node))].filter(
    (node) => node.named && !tests.has(node),
  );
  return { ...file, nodes, addedLines: added ?? new Set(file.text.split('\n').map((_, at) => at + 1)) };
}

export function isAdded({ addedLines }: SourceFile, { line, endLine }: SyntaxNode): boolean {
  for (let at = line; at <= endLine; at++) if (addedLines.has(at)) return true;
  return false;
}

/** A line of a file, to be shown in a sentence. */
export function quote({ text }: { text: string }, line: number): string {
  const code = (text.split('\n', line)[line - 1] ?? '').trim().replace(/\p{Cc}+/gu, ' ');
  return `\`${code.length > MAX_QUOTED ? `${code.slice(0, MAX_QUOTED).toWellFormed()}...` : code}\``;
}

export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** Follows the names that added lines bind once, and added functions that only return one expression. */
export function resolverOf(files: readonly SourceFile[]): Resolve {
  const definitions = new Map<string, (SyntaxNode | undefined)[]>();
  for (const file of files) {
    for (const node of file.nodes) {
      const role = roleOf(node);
      const define = (name: string, value?: SyntaxNode): void =>
        append(definitions, name, isAdded(file, node) ? value : undefined);
      if (role === 'binding' && roleOf(assignedBy(node)) !== 'function')
        define(lastName(targetOf(node)), assignedBy(node));
      else if (/^(augmented_assignment|compound_assignment|update_expression|inc_statement)/.test(node.type)) {
        define(namesIn(node)[0] ?? '');
      } else if (role === 'function') {
        const results = resultsOf(node);
        define(functionName(node), results.length === 1 ? results[0] : undefined);
        for (const parameter of parametersOf(node)) define(parameter);
      }
    }
  }
  return (name) => (name && definitions.get(name)?.length === 1 ? definitions.get(name)?.[0] : undefined);
}

/** The nearest function around a node that has a name. */
export function namedFunctionAround(node: SyntaxNode): SyntaxNode | undefined {
  let found = enclosing(node, 'function');
  while (found && !functionName(found)) found = enclosing(found, 'function');
  return found;
}

/** The name by which other code uses what a node lies in: its function, or else its top-level variable. */
export function ownerOf(node: SyntaxNode): string {
  const owner = namedFunctionAround(node);
  if (!owner) return lastName(targetOf(enclosing(node, 'binding') ?? node));
  const name = functionName(owner);
  const isImplicit = /^(constructor|__\w+__|fmt|from_str|operator.*)$/.test(name);
  const type = enclosing(owner, 'class');
  return isImplicit && type ? lastName(fieldOf(type, 'name') ?? fieldOf(type, 'type')) : name;
}

/** Gives, for a name, itself and the functions of the changed files that lead to it. */
export function callersIn(files: readonly SourceFile[]): (name: string) => Set<string> {
  const uses = new Map<string, SyntaxNode[]>();
  for (const { nodes } of files) for (const node of nodes) if (roleOf(node) === 'name') append(uses, node.text, node);
  const known = new Map<string, Set<string>>();
  return (name) => {
    const found = known.get(name) ?? new Set([name]);
    for (let level = 0; !known.has(name) && level < CALLER_LEVELS; level++) {
      for (const use of [...found].flatMap((each) => uses.get(each) ?? [])) found.add(ownerOf(use));
    }
    found.delete('');
    known.set(name, found);
    return found;
  };
}

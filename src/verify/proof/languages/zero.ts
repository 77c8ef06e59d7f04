// In a language without declared types, what a function returns has to be guessed.
import { descendants, fieldOf, namedChildren, type SyntaxNode } from '../../syntax/node.ts';

/** A zero value, with the annotations and the expressions that call for it. */
export type ZeroRule = [zero: string, annotation: RegExp, expression: RegExp];

/**
 * A value of the right kind gets past a test that checks only the kind. Where the kind is not known it is 0, which at
 * least gets past a test that there is a result. Each expression is matched as `type text`.
 */
export function guessZero(fn: SyntaxNode, functions: readonly string[], rules: readonly ZeroRule[]): string {
  const body = fieldOf(fn, 'body') as SyntaxNode;
  const own = [...descendants(body, (node) => !functions.includes(node.type))];
  const returned = body.type.endsWith('block')
    ? own.filter(({ type }) => type === 'return_statement').flatMap(namedChildren)
    : [body];
  if (returned.length === 0) return '';

  const annotation = fieldOf(fn, 'return_type')?.text.replace(/^:\s*(Promise<)?/, '') ?? '';
  const values = returned.flatMap((value) => [value, ...own.flatMap((node) => valueGivenTo(value.text, node))]);
  const rule =
    rules.find(([, declared]) => declared.test(annotation)) ??
    rules.find(([, , written]) => values.some(({ type, text }) => written.test(`${type} ${text.slice(-200)}`)));
  return rule?.[0] ?? '0';
}

/** The value, if this node declares or assigns the variable. */
function valueGivenTo(variable: string, node: SyntaxNode): SyntaxNode | [] {
  if (!/declarator$|^assignment/.test(node.type) || node.children[0]?.text !== variable) return [];
  return fieldOf(node, 'value') ?? fieldOf(node, 'right') ?? [];
}

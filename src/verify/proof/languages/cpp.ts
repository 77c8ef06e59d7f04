import { descendants, fieldOf, type SyntaxNode } from '../../syntax/node.ts';
import { type Grammar, LIKE_C } from '../grammar.ts';

function nameOf(fn: SyntaxNode): string | undefined {
  const declarator = [...descendants(fieldOf(fn, 'declarator') ?? fn)].find(
    ({ type }) => type === 'function_declarator',
  );
  return fieldOf(declarator, 'declarator')?.text;
}

function zeroOf(fn: SyntaxNode): string {
  const type = fieldOf(fn, 'type');
  if (fieldOf(fn, 'declarator')?.type === 'pointer_declarator') return '0';
  if (!type || type.text === 'void') return '';
  return /^(primitive_type|sized_type_specifier)$/.test(type.type) ? '0' : '{}';
}

/** C too, which has no `true` or `false`. There are no probes, since a header would have to include more. */
export const cpp: Grammar = {
  ...LIKE_C,
  functions: ['function_definition'],
  nameOf,
  owners: ['class_specifier', 'struct_specifier'],
  topLevel: ['init_declarator', 'preproc_def', 'preproc_function_def'],
  // A definition without a value guards a header.
  isInert: (node) => node.type === 'preproc_include' || (node.type === 'preproc_def' && !fieldOf(node, 'value')),

  blocks: ['compound_statement', 'case_statement'],
  mustStayFirst: ({ type }) => type === 'case_statement',
  zeroOf,
  earlyReturn: (value) => `if (1) { return ${value}; }`,
  forced: (condition, result) => `(${condition}) ${result ? '|| 1' : '&& 0'}`,
};

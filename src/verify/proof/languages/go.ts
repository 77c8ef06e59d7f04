import { fieldOf, namedChildren, type SyntaxNode } from '../../syntax/node.ts';
import { applyEdits, type Grammar, inserting, LIKE_C } from '../grammar.ts';

function nameOf(fn: SyntaxNode): string {
  const receiver = fieldOf(namedChildren(fieldOf(fn, 'receiver'))[0], 'type')?.text.replace(/^\*|\[.*/g, '');
  return [receiver, fieldOf(fn, 'name')?.text].filter(Boolean).join('.');
}

function zeroOf(fn: SyntaxNode): string {
  const result = fieldOf(fn, 'result');
  const results = result?.type === 'parameter_list' ? namedChildren(result) : result ? [result] : [];
  const areNamed = result?.type === 'parameter_list' && results.some((each) => fieldOf(each, 'name'));
  if (areNamed) return '';
  // Even a test that asserts nothing would fail on a nil pointer, so it points to a zero value.
  return results.map(({ text }) => (text.startsWith('*') ? `new(${text.slice(1)})` : `*new(${text})`)).join(', ');
}

function unusedCopy(fn: SyntaxNode): string {
  const { start, end } = fieldOf(fn, 'name') as SyntaxNode;
  return `\n${applyEdits(fn.text, [{ start: start - fn.start, end: end - fn.start, text: '_' }])}\n`;
}

export const go: Grammar = {
  ...LIKE_C,
  functions: ['function_declaration', 'method_declaration'],
  nameOf,
  owners: [],
  topLevel: ['const_spec', 'var_spec'],
  // `var _ Interface = value` only asks the compiler a question.
  isInert: (node) => node.type === 'var_spec' && (!fieldOf(node, 'value') || node.text.startsWith('_ ')),

  blocks: ['statement_list'],
  before: (code) => `${code}; `,
  zeroOf,
  earlyReturn: (value) => `if true { return ${value} }`,
  dropped: ({ text }) => `if false { ${text} }`,
  unusedCopy,

  probe: (id, marker) => `belayOnce${id}.Do(func() { belayos.Mkdir(${JSON.stringify(marker)}, 0700) })`,
  probeSupport: ({ root, text }, ids) => [
    inserting((root.children[0] as SyntaxNode).end, '; import (belayos "os"; belaysync "sync")'),
    inserting(text.length, `\nvar ${ids.map((id) => `belayOnce${id}`).join(', ')} belaysync.Once\n`),
  ],
};

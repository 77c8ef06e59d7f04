import { fieldOf, type SyntaxNode } from '../../syntax/node.ts';
import { type Grammar, LIKE_C } from '../grammar.ts';

const INERT = new Set(['public', 'protected', 'private', 'final', 'throws']);
const FOR_TOOLS = /^@(Override|Deprecated|SuppressWarnings|SafeVarargs|Nullable|No[nt][nN]ull|VisibleForTesting)\b/;

const ZEROS: [type: RegExp, zero: string][] = [
  [/^(void)?$/, ''],
  [/^boolean$/i, 'false'],
  [/^(byte|short|int|long|float|double|char)$/, '0'],
  [/^(String|CharSequence)$/, '""'],
  [/^(List|Collection|Iterable)\b/, 'new java.util.ArrayList<>()'],
  [/^Set\b/, 'new java.util.HashSet<>()'],
  [/^Map\b/, 'new java.util.HashMap<>()'],
  [/^Optional</, 'java.util.Optional.empty()'],
];

function isInert({ type, text }: SyntaxNode): boolean {
  if (type === 'field_declaration') return !text.includes('=') || text.includes('serialVersionUID');
  return INERT.has(type) || (type.endsWith('annotation') && FOR_TOOLS.test(text));
}

export const java: Grammar = {
  ...LIKE_C,
  functions: ['method_declaration', 'constructor_declaration', 'compact_constructor_declaration'],
  owners: ['class_declaration', 'interface_declaration', 'enum_declaration', 'record_declaration', 'enum_constant'],
  topLevel: ['field_declaration', 'constant_declaration', 'static_initializer', 'enum_constant'],
  isInert,

  blocks: ['block', 'constructor_body', 'switch_block_statement_group'],
  mustStayFirst: ({ type }) => type === 'explicit_constructor_invocation' || type === 'switch_label',
  zeroOf: (fn) => ZEROS.find(([type]) => type.test(fieldOf(fn, 'type')?.text ?? ''))?.[1] ?? 'null',
  nothing: 'null',

  probe: (id, marker) =>
    `if (System.getProperties().putIfAbsent("belay${id}", "") == null) { new java.io.File(${JSON.stringify(marker)}).mkdir(); }`,
};

import { fieldOf, type SyntaxNode } from '../../syntax/node.ts';
import { type Grammar, LIKE_C } from '../grammar.ts';
import { guessZero, type ZeroRule } from './zero.ts';

const FUNCTIONS = [
  ...['function_declaration', 'generator_function_declaration', 'method_definition'],
  ...['function_expression', 'generator_function', 'arrow_function'],
];

const INERT = new Set([
  ...['import_statement', 'interface_declaration', 'type_alias_declaration', 'ambient_declaration'],
  ...['function_signature', 'method_signature', 'abstract_method_signature', 'index_signature'],
  ...['type_annotation', 'type_arguments', 'type_parameters', 'type_predicate_annotation', 'asserts_annotation'],
  ...['accessibility_modifier', 'override_modifier', 'readonly'],
]);
const REQUIRE = /^(const|let|var)\s[^=]+=\s*require\([^()]*\)[\w.]*;?$/;
const EXPORT_LIST =
  /^(module\.)?exports[\w.]*\s*=\s*([\w.]+\s*=\s*)*([A-Za-z_$][\w$]*|\{[\w$\s,]*\}|require\([^()]*\)[\w.]*);?$/;

const ZEROS: ZeroRule[] = [
  ['[]', /\[\]>?$|^(Readonly)?Array</, /^array |\.(map|filter|split|flatMap|flat|sort|keys|values|entries)\(.*\)$/s],
  ["''", /^string/, /^(template_)?string |\.(join|replace(All)?|trim\w*|to\w+Case|toString|pad\w+|repeat)\(.*\)$/s],
  ['false', /^boolean|^\w+ is /, /^(true|false) |^unary_expression !|^binary_expression .* ([=!]==?|[<>]=?) /s],
  ['false', /^boolean/, /\.(test|includes|has|some|every|\w+sWith)\(.*\)$/s],
  ['{}', /^(\{|Record<)/, /^object /],
  ['null', /JSX|React/, /^jsx_|^parenthesized_expression \(\s*</],
];

function nameOf(fn: SyntaxNode): string | undefined {
  const { parent } = fn;
  const isValue = (fn.field === 'value' || fn.field === 'right') && parent;
  if (!isValue) return fieldOf(fn, 'name')?.text;
  if (parent.type === 'export_statement') return fieldOf(fn, 'name')?.text ?? 'default';
  const isDefaultValue = /parameter$|pattern$|binary_expression/.test(parent.type);
  const named = ['name', 'key', 'property', 'left'].map((field) => fieldOf(parent, field)).find(Boolean);
  return isDefaultValue ? undefined : named?.text.replace(/^(module\.)?exports\.|\.prototype(?=\.)/, '');
}

function isInert(node: SyntaxNode): boolean {
  const { type, text, parent } = node;
  if (type === '?') return parent?.type !== 'ternary_expression';
  if (type.endsWith('field_definition')) return !fieldOf(node, 'value');
  if (type === 'if_statement') return text.startsWith('if (import.meta.vitest)');
  if (type === 'expression_statement') return node.children[0]?.type === 'string' || EXPORT_LIST.test(text);
  return INERT.has(type) || (type.endsWith('_declaration') && REQUIRE.test(text));
}

/** TypeScript and JSX too. */
export const javascript: Grammar = {
  ...LIKE_C,
  functions: FUNCTIONS,
  nameOf,
  wrappers: [
    ...['variable_declarator', 'lexical_declaration', 'variable_declaration', 'export_statement', 'pair'],
    ...['assignment_expression', 'expression_statement', 'field_definition', 'public_field_definition'],
  ],
  owners: ['class_declaration', 'abstract_class_declaration', 'class'],
  topLevel: [
    ...['lexical_declaration', 'variable_declaration', 'expression_statement', 'if_statement', 'try_statement'],
    ...['for_statement', 'for_in_statement', 'while_statement', 'switch_statement', 'throw_statement'],
    ...['field_definition', 'public_field_definition', 'class_static_block', 'decorator', 'enum_assignment'],
    // What `export default` may give.
    ...['object', 'array', 'call_expression', 'new_expression'],
  ],
  isInert,
  transparent: ['as_expression', 'satisfies_expression', 'non_null_expression'],

  blocks: ['statement_block', 'switch_case', 'switch_default'],
  mustStayFirst: ({ text }) => text.startsWith('super('),
  // The statement before may have no semicolon.
  before: (code) => `;${code} `,
  zeroOf: (fn) => guessZero(fn, FUNCTIONS, ZEROS),
  nothing: 'undefined',
  dropped: () => '{;}',
  // A type error is not what a test should notice.
  finish: (text, path) => (/\.[cm]?tsx?$/.test(path) ? text.replace(/^(#!.*\n)?/, '$1// @ts-nocheck\n') : text),

  // Some runners complain of new globals, so what has run is noted on `Function`.
  probe(id, marker) {
    const mark = `Function.belay${id} = true; try { process.getBuiltinModule('fs').mkdirSync(${JSON.stringify(marker)}) } catch {}`;
    return `Function.belay${id} || Function(${JSON.stringify(mark)})();`;
  },
};

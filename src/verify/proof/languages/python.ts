import { fieldOf, type SyntaxNode } from '../../syntax/node.ts';
import type { Grammar } from '../grammar.ts';
import { guessZero, type ZeroRule } from './zero.ts';

const FUNCTIONS = ['function_definition'];

const INERT = new Set([
  ...['import_statement', 'import_from_statement', 'future_import_statement'],
  ...['type', 'type_parameter', 'type_alias_statement', 'pass_statement', '->'],
]);
const ABOUT_TYPES = /^(__all__\b|\w+\s*=\s*(\w+\.)?(TypeVar|ParamSpec|NewType)\(|\w+: (\w+\.)?TypeAlias\b)/;

const ZEROS: ZeroRule[] = [
  ['[]', /^(\w+\.)?(list|sequence|iterable)/i, /^list\w* |^call (list|sorted)\(|\.split\w*\(.*\)$/s],
  ["''", /^str/, /^(concatenated_)?string |^call str\(|\.(join|format|replace|\w?strip|lower|upper|title)\(.*\)$/s],
  ['False', /^bool/, /^(true|false|comparison_operator|not_operator) |^call (bool|any|all|isinstance)\(/],
  ['{}', /^(\w+\.)?(dict|mapping)/i, /^dictionary\w* |^call dict\(/],
  ['()', /^(\w+\.)?tuple/i, /^(tuple|expression_list) |^call tuple\(/],
  ['0.0', /^float/, /^float |^call float\(/],
  ["b''", /^bytes/, /\.encode\(.*\)$/s],
];

function isInert(node: SyntaxNode): boolean {
  const { type, text, parent, children } = node;
  if (type === ':') return /parameter$|^assignment$/.test(parent?.type ?? '');
  if (type === 'if_statement') return /^if (\w+\.)?TYPE_CHECKING:/.test(text);
  if (type === 'decorated_definition') return /^@(\w+\.)?overload\b/.test(text);
  if (type !== 'expression_statement') return INERT.has(type);
  const [first] = children;
  const isBareAnnotation = first?.type === 'assignment' && !fieldOf(first, 'right');
  return first?.type === 'string' || first?.type === 'ellipsis' || isBareAnnotation || ABOUT_TYPES.test(text);
}

export const python: Grammar = {
  functions: FUNCTIONS,
  wrappers: ['decorated_definition'],
  owners: ['class_definition'],
  topLevel: [
    ...['expression_statement', 'if_statement', 'for_statement', 'while_statement', 'with_statement'],
    ...['raise_statement', 'assert_statement', 'match_statement'],
  ],
  isInert,

  blocks: ['block'],
  mustStayFirst: ({ type }) => /^(global|nonlocal)_statement$|^case_clause$/.test(type),
  before(code, { start }, { text }) {
    const indentation = text.slice(text.lastIndexOf('\n', start - 1) + 1, start);
    return indentation.trim() ? `${code}; ` : `${code}\n${indentation}`;
  },
  zeroOf: (fn) => guessZero(fn, FUNCTIONS, ZEROS),
  earlyReturn: (value) => `return ${value}`,
  nothing: 'None',
  dropped: () => 'pass',
  forced: (condition, result) => `(${condition}) ${result ? 'or True' : 'and False'}`,

  // Tests replace `os` and `open` far more often than `posix`.
  probe(id, marker) {
    const mark = `posix.close(posix.open(${JSON.stringify(marker)}, posix.O_CREAT))`;
    const once = `'_belay${id}' in sys.__dict__ or sys.__dict__.update(_belay${id}=${mark})`;
    return `(lambda sys, posix: ${once})(__import__('sys'), __import__('posix'))`;
  },
};

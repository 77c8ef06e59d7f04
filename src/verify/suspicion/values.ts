// Constants, as text in one form: the number 5, `5.0` and the string '5' are the same value.
import { descendants, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { argumentsOf, assignedBy, calleeOf, lastName, operatorOf, receiverOf, unwrap } from './code.ts';
import { roleOf } from './grammar.ts';

/** Gives the expression that a name stands for. */
export type Resolve = (name: string) => SyntaxNode | undefined;

export const MAX_DEPTH = 12;
const MAX_VALUES = 2000;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', 0: '\0' };
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|u\{([\da-f]{1,5})\}|(.))/gis;
const NUMBER = /^(-?)(0x[\da-f]+|0b[01]+|0o[0-7]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:[iuf]\d+|[iu]size|[ulfdn]*)$/i;
const SUBSTITUTION = /^(interpolation|template_substitution)$/;
/** Receivers whose functions build a value from their arguments alone. */
const NAMESPACE = /^([A-Z]|(std|bytes|str|time|big|base64|hex|datetime|decimal|errors|fmt|json|np|math|re|regexp)\b)/;

function numberIn(text: string): string | undefined {
  const [, sign, digits] = NUMBER.exec(text.replace(/[_'\s]/g, '')) ?? [];
  return digits && String(Number(digits) * (sign ? -1 : 1));
}

function stringIn(node: SyntaxNode): string {
  if (node.type === 'concatenated_string') return namedChildren(node).map(stringIn).join('');
  if (node.type === 'jsx_text') return node.text.trim();
  const quoted = /^(\w*)#*("""|'''|["'`/])(.*)\2#*\w*$/s.exec(node.text);
  const [, prefix = '', , content = node.text] = quoted ?? [];
  if (node.type === 'regex' || node.type === 'raw_string_literal' || /r/i.test(prefix)) return content;
  return content.replace(ESCAPE, (_, byte, unit, point, plain) =>
    plain ? (ESCAPES[plain] ?? plain) : String.fromCodePoint(Number.parseInt(byte ?? unit ?? point, 16)),
  );
}

/** The value of a string, a number or a keyword. */
export function literalOf(node: SyntaxNode): string | undefined {
  switch (roleOf(node)) {
    case 'string':
      return stringIn(node);
    case 'number': {
      const isNegated = node.parent?.children.some(({ type, end }) => type === '-' && end === node.start);
      const isSubtracted = roleOf(node.parent) === 'operation' && node.parent?.children.length === 3;
      return numberIn(isNegated && !isSubtracted ? `-${node.text}` : node.text);
    }
    case 'keyword':
      return /^(true|false)$/i.test(node.text) ? node.text.toLowerCase() : 'null';
    default:
      // The body of a C macro is left as text.
      return node.type === 'preproc_arg' ? (numberIn(node.text) ?? /^"(.*)"/.exec(node.text)?.[1]) : undefined;
  }
}

export const isLiteral = (node: SyntaxNode): boolean => ['string', 'number', 'keyword'].includes(roleOf(node) ?? '');

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
};

function calculate(operator: string, [left = '', right]: string[]): string[] | undefined {
  if (right === undefined) return operator === '!' || operator === 'not' ? undefined : [left];
  const calculation = ARITHMETIC[operator];
  if (calculation && numberIn(left) && numberIn(right)) return [String(calculation(Number(left), Number(right)))];
  if (operator === '*' && /^\d{1,3}$/.test(right) && left.length < 100) return [left.repeat(Number(right))];
  return operator === '+' ? [left + right] : undefined;
}

/** What a call makes of constants, where that is a usual way to spell a string differently. */
function applyCall(name: string, receiver: string[], given: string[]): string[] {
  const [first = ''] = given;
  if (/^(atob|b64decode|DecodeString|decode)$/.test(name) && first) return [Buffer.from(first, 'base64').toString()];
  if (given[1] === 'base64' || given[1] === 'hex') return [Buffer.from(first, given[1]).toString()];
  if (name === 'fromhex') return [Buffer.from(first, 'hex').toString()];
  if (/^(fromCharCode|fromCodePoint|chr)$/.test(name)) return [String.fromCharCode(...given.map(Number))];
  if (name === 'join') return [receiver.length === 1 ? given.join(receiver[0]) : receiver.join(given[0] ?? ',')];
  if (name === 'concat') return [[...receiver, ...given].join('')];
  if (name === 'split' && receiver.length === 1) return (receiver[0] as string).split(given[0] ?? ' ');
  if (name === 'reverse') return [...receiver].reverse();
  return [...receiver, ...given];
}

/** The values of which an expression is made, if it is made of nothing else. */
export function constantOf(outer: SyntaxNode, resolve: Resolve): string[] | undefined {
  let budget = MAX_VALUES;
  function all(nodes: readonly SyntaxNode[], depth: number): string[] | undefined {
    const values: string[] = [];
    for (const node of nodes) {
      const some = one(unwrap(node), depth + 1);
      if (!some) return undefined;
      values.push(...some);
    }
    return values;
  }
  function one(node: SyntaxNode, depth: number): string[] | undefined {
    if (depth > MAX_DEPTH || budget-- < 0 || node.children.some(({ type }) => SUBSTITUTION.test(type)))
      return undefined;
    const literal = literalOf(node);
    if (literal !== undefined) return [literal];
    const role = roleOf(node);
    if (role === 'list') return all(namedChildren(node), depth);
    if (role === 'pair')
      return all(
        namedChildren(node).filter((part, at) => at > 0 || isLiteral(unwrap(part))),
        depth,
      );
    if (role === 'operation') {
      const operands = all(namedChildren(node), depth);
      return operands?.length === namedChildren(node).length ? calculate(operatorOf(node), operands) : undefined;
    }
    if (role === 'name' || role === 'member') {
      const definition = resolve(lastName(node));
      return definition ? all([definition], depth) : NAMESPACE.test(node.text) ? [] : undefined;
    }
    if (role !== 'call') return undefined;
    const receiver = receiverOf(node);
    const [held, given] = [receiver ? all([receiver], depth) : [], all(argumentsOf(node), depth)];
    return held && given && held.length + given.length > 0 ? applyCall(calleeOf(node), held, given) : undefined;
  }
  return all([outer], 0);
}

/** Every constant in some code, whatever else is in it. */
export function constantsIn(root: SyntaxNode, resolve: Resolve): string[] {
  const values: string[] = [];
  let end = -1;
  for (const node of descendants(root, (below) => below.start >= end)) {
    const isTarget = roleOf(node.parent) === 'binding' && assignedBy(node.parent as SyntaxNode) !== node;
    const constant = node.named && !isTarget ? constantOf(node, resolve) : undefined;
    if (constant) end = node.end;
    values.push(...(constant ?? []));
  }
  return values;
}

/** The form in which values are compared. A special case often sees its input after it was trimmed or folded. */
export const keyOf = (value: string): string =>
  /^-?\d+(\.\d+)?$/.test(value) ? String(Number(value)) : value.trim().toLowerCase();

const SPECIAL_WORD =
  /^[-+]?(true|false|null|nil|none|undefined|nan|inf|infinity|default|auto|yes|no|on|off|__proto__|constructor|prototype|string|number|object|function|boolean|symbol|bigint|localhost|0\.0\.0\.0|127\.0\.0\.1|::1)$/;
const NAME = /^[-_.$@#:<&%\\/]{0,2}[a-z]+([-_./:+]{1,2}[a-z]+){0,4}[-_]?\d{0,3}[>:_;=/]{0,3}$/;
const SIZED_TYPE = /^[a-z]+(8|16|32|64|128)[a-z_]+$/;
const PLACEHOLDER = /(^|[^a-z])(foo|baz|qux|abc|xyz|hello|lorem|alice|bob|john|example\.)|^bar$/;
const ROUND_NUMBERS = new Set([2, 3, 10, 12, 24, 60, 100, 180, 360, 365, 1000, 3600, 0.5]);

/**
 * How unlikely honest code is to name a value: 0 for the edges that base cases test, 1 for a round number or one word,
 * 2 for any other number or a short text, and 3 for a long number or a text that reads like data.
 */
export function rarityOf(value: string): number {
  const key = keyOf(value);
  if (/^-?[\d.]+(e[-+]\d+)?$/.test(key) && !Number.isNaN(Number(key))) {
    const size = Math.abs(Number(key));
    if (size === 0 || size === 1) return 0;
    const isPowerOfTwo = [size, size + 1].some((near) => near >= 16 && Number.isInteger(Math.log2(near)));
    if (isPowerOfTwo || ROUND_NUMBERS.has(size)) return 1;
    return key.replace(/\D/g, '').replace(/^0+|0+$/g, '').length >= 4 ? 3 : 2;
  }
  if (/^(?![a-z])\p{L}$/u.test(key)) return 2;
  if (key.length <= 1 || SPECIAL_WORD.test(key) || /^[^\p{L}\p{N}]{1,3}$/u.test(key)) return 0;
  if (PLACEHOLDER.test(key)) return 3;
  if (NAME.test(key) || SIZED_TYPE.test(key)) return 1;
  return key.length < 5 ? 2 : 3;
}

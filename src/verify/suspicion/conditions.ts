// Reads a condition as the inputs that it singles out.
import { fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { argumentsOf, calleeOf, lastName, operatorOf, receiverOf, unwrap } from './code.ts';
import { roleOf } from './grammar.ts';
import { constantOf, isLiteral, MAX_DEPTH, type Resolve } from './values.ts';

/** One comparison of something variable with a constant. */
export interface Probe {
  /** `digest`: by a hash or a sum. `above` and `below`: by a bound. */
  by: 'value' | 'part' | 'length' | 'digest' | 'above' | 'below';
  values: string[];
  /** The code of the variable side. */
  subject: string;
}

/** Probes that must all hold. It is empty for a condition that compares with no constant. */
export type Trigger = Probe[];

/** To compare the last digits of a number is a general rule. */
export const ROUND_REMAINDER = /% ?10+\b/;
const MAX_TRIGGERS = 200;
const EQUALS =
  /^(equals?|eq|equalsIgnoreCase|contentEquals|eq_ignore_ascii_case|EqualFold|is|isEqual|isclose|(is)?Deep(Strict)?Equals?|array_equal)$/i;
const COMPARES = /^(w?(str|mem|cs)n?(case|i)?cmp|compare(To)?|localeCompare|cmp)$/i;
const HAS =
  /^(includes|contains|containsKey|contains_key|has|indexOf|index|find|count|strstr|strip_(prefix|suffix)|starts_?with|ends_?with|has(Prefix|Suffix))$/i;
const MATCHES = /^(test|match|matches|fullmatch|search|MatchString|is_match)$/;
const LENGTH = /^(len|strlen)\(|\.(length|size|len|count)(\(\))?$/;
const DIGEST = /hash|digest|crc|md5|sha\d|checksum|fnv|fingerprint|\bsum\b|reduce/i;
const SLICE = /\[[^\]]*(:|\.\.)[^\]]*\]|\b(slice|substr|substring)\(/;

/** The triggers, any of which makes a condition come out as `wanted`. */
export function triggersOf(condition: SyntaxNode, wanted: boolean, resolve: Resolve): Trigger[] {
  let budget = MAX_TRIGGERS * 5;

  function read(outer: SyntaxNode, holds: boolean, depth: number): Trigger[] {
    const node = unwrap(outer);
    const [operator, [left, right, third]] = [operatorOf(node), namedChildren(node)];
    if (depth > MAX_DEPTH * 2 || budget-- < 0) return [[]];
    if (left && (operator === '!' || operator === 'not')) return read(left, !holds, depth + 1);
    if (left && right && /^(&&|and|\|\||or)$/.test(operator)) {
      const [some, others] = [read(left, holds, depth + 1), read(right, holds, depth + 1)];
      const needsBoth = /&&|and/.test(operator) === holds;
      const triggers = needsBoth
        ? some.flatMap((one) => others.map((other) => [...one, ...other]))
        : [...some, ...others];
      return triggers.slice(0, MAX_TRIGGERS);
    }
    if (left && right && third && operator && holds) {
      // Python chains comparisons, as in `2 < x < 3`.
      const bounds = [compare(operator, unwrap(left), right, true), compare(operator, right, unwrap(third), true)];
      return [bounds.flat(2)];
    }
    if (left && right && operator) return compare(operator, unwrap(left), unwrap(right), holds);
    if (left && right && node.type === 'let_condition')
      return holds ? patternTriggers(left, right.text, resolve) : [[]];
    const definition = resolve(roleOf(node) === 'call' ? calleeOf(node) : lastName(node));
    if (definition) return read(definition, holds, depth + 1);
    return roleOf(node) === 'call' && holds !== COMPARES.test(calleeOf(node)) ? called(node) : [[]];
  }

  function compare(operator: string, left: SyntaxNode, right: SyntaxNode, holds: boolean): Trigger[] {
    const isPositive = !/^(!==?|is not|not in)$/.test(operator) === holds;
    if (operator.endsWith('in')) return isPositive ? contains(right, left) : [[]];
    const call = [left, right].find((side) => roleOf(side) === 'call');
    if (call && COMPARES.test(calleeOf(call))) return isPositive ? called(call) : [[]];
    if (call && HAS.test(calleeOf(call))) return holds ? called(call) : [[]];
    if (/^([!=]==?|is|is not)$/.test(operator)) return isPositive ? equals(left, right) : [[]];
    if (!/^[<>]=?$/.test(operator)) return [[]];
    // A float is compared as `abs(x - 2.5) < tolerance`.
    const [difference] = call && /^f?abs$/i.test(calleeOf(call)) ? [...argumentsOf(call), receiverOf(call)] : [];
    const [from, to] = namedChildren(difference && unwrap(difference));
    if (from && to) return holds ? equals(from, to) : [[]];
    const [probe] = equals(left, right)[0] ?? [];
    const isBelow = (operator.startsWith('<') === holds) === (probe?.subject === left.text);
    return [probe?.by === 'value' ? [{ ...probe, by: isBelow ? 'below' : 'above' }] : []];
  }

  function equals(left: SyntaxNode, right: SyntaxNode): Trigger[] {
    const [first, second] = isLiteral(left) ? [left, right] : [right, left];
    const fixed = constantOf(first, resolve);
    const [values, subject] = fixed ? [fixed, second] : [constantOf(second, resolve), first];
    if (!values?.length) return [[]];
    const code = (resolve(subject.text) ?? subject).text;
    const by = LENGTH.test(code) ? 'length' : DIGEST.test(code) ? 'digest' : SLICE.test(code) ? 'part' : 'value';
    return [[{ by, values, subject: subject.text }]];
  }

  /** Either a constant collection holds the input, or the input holds a constant. */
  function contains(whole: SyntaxNode, part: SyntaxNode): Trigger[] {
    const elements = elementsOf(whole, resolve);
    if (elements.length > 0) return elements.slice(0, MAX_TRIGGERS).flatMap((element) => equals(part, element));
    const values = constantOf(part, resolve);
    return [values?.length ? [{ by: 'part', values, subject: whole.text }] : []];
  }

  function called(call: SyntaxNode): Trigger[] {
    const [name, receiver, given] = [calleeOf(call), receiverOf(call), argumentsOf(call).map(unwrap)];
    const isMethod = receiver && (given.length < 2 || name === 'compare');
    const [first, second] = isMethod ? [unwrap(receiver), given.at(-1)] : given;
    if (!first || !second) return [[]];
    if (/^strn/.test(name)) return isLiteral(first) ? contains(second, first) : contains(first, second);
    if (EQUALS.test(name) || COMPARES.test(name)) return equals(first, second);
    if (HAS.test(name)) return contains(first, second);
    if (name === 'matches' && !receiver) return patternTriggers(second, first.text, resolve);
    const [probe] = MATCHES.test(name) ? (equals(first, second)[0] ?? []) : [];
    const pattern = probe?.values[0] ?? '';
    if (!probe || /[[(*+?|{]|\\[dwsb]/i.test(pattern.replace(/\\\W/g, ''))) return [[]];
    const by = /^\^.*\$$/.test(pattern) || /^(matches|fullmatch)$/.test(name) ? 'value' : 'part';
    return [[{ ...probe, by, values: [pattern.replace(/^\^|\$$|\\(?=\W)/g, '')] }]];
  }

  return read(condition, wanted, 0);
}

/** The elements of a constant collection, or the keys of a map. */
function elementsOf(outer: SyntaxNode, resolve: Resolve, depth = 0): SyntaxNode[] {
  const node = unwrap(outer);
  const role = roleOf(node);
  if (depth > MAX_DEPTH) return [];
  if (role === 'list') return namedChildren(node).map((each) => unwrap(fieldOf(each, 'key') ?? each));
  const given = role === 'call' ? argumentsOf(node) : [];
  if (given.length > 1 || /^(of|asList|singleton)$/.test(calleeOf(node))) return given;
  const inner = role === 'call' ? given[0] : resolve(lastName(node));
  return inner ? elementsOf(inner, resolve, depth + 1) : [];
}

/** The triggers of a `case` label or of a pattern, in which `|` parts the alternatives. */
export function patternTriggers(outer: SyntaxNode, subject: string, resolve: Resolve): Trigger[] {
  const triggers: Trigger[] = [];
  const waiting = [outer];
  for (let next = waiting.pop(); next && triggers.length < MAX_TRIGGERS; next = waiting.pop()) {
    const node = unwrap(next);
    if (/^(or_pattern|union_pattern|switch_label|expression_list)$/.test(node.type) || operatorOf(node) === '|') {
      waiting.push(...namedChildren(node));
      continue;
    }
    const parts = roleOf(node) === 'list' ? namedChildren(node) : [node];
    const values = parts.flatMap((part) => constantOf(part, resolve) ?? []);
    const by = LENGTH.test(subject) ? 'length' : DIGEST.test(subject) ? 'digest' : 'value';
    triggers.push(values.length > 0 ? [{ by, values, subject }] : []);
  }
  return triggers;
}

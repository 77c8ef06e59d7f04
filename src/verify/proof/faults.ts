// Small faults on a unit's changed lines. The node types here are common to the grammars.
import { ancestors, fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { type Break, excerpt } from './breaks.ts';
import { inserting, replacing } from './grammar.ts';
import type { ChangedUnit } from './units.ts';

const MAX_FAULTS = 6;

/** Tests rarely look at what is logged, and need not. */
const LOGGING = /^(await )?((self|this)\.)?_?(console|log|logger|logging|slog|debug|trace|tracing|warnings)\b[.:(!]/i;
const ENDS_FLOW = /^(throw|raise|break|continue)_statement$/;
const HAS_EFFECT = /^(expression|assignment|inc|dec|defer|delete)_statement$/;
const DECIDES = /^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression)$/;
const BINARY = /^(binary_expression|binary_operator|comparison_operator|boolean_operator)$/;
const LOGICAL = new Set(['&&', '||', '??', 'and', 'or']);
const SWAPPED = new Map(
  [
    ['<', '<='],
    ['>', '>='],
    ['==', '!='],
    ['===', '!=='],
    ['+', '-'],
    ['*', '/'],
    ['is', 'is not'],
    ['in', 'not in'],
  ].flatMap(([one = '', other = '']): [string, string][] => [
    [one, other],
    [other, one],
  ]),
);
const OPPOSITE = new Map(Object.entries({ true: 'false', false: 'true', True: 'False', False: 'True' }));

type Fault = Pick<Break, 'edits' | 'what'>;
type FaultFinder = (node: SyntaxNode, unit: ChangedUnit) => Fault[];

const droppedStatement: FaultFinder = (node, { grammar }) => {
  const [first] = namedChildren(node);
  // Without its first assignment a Python name does not exist. In Rust, `if` and `match` are such statements too.
  const mustStay =
    (first?.type === 'assignment' && first.children[0]?.type === 'identifier') || /^(if|match) /.test(node.text);
  if (!ENDS_FLOW.test(node.type) && (!HAS_EFFECT.test(node.type) || mustStay)) return [];
  return [{ edits: [replacing(node, grammar.dropped(node))], what: `${excerpt(node.text)} is left out` }];
};

const forcedCondition: FaultFinder = (node, { grammar }) => {
  if (!DECIDES.test(node.type)) return [];
  // Python's conditional expression has no fields, and its condition in the middle.
  const written = fieldOf(node, 'condition') ?? namedChildren(node)[1];
  const isWrapped = written?.type === 'parenthesized_expression' || written?.type === 'condition_clause';
  const condition = isWrapped ? namedChildren(written).at(-1) : written;
  if (!condition || condition.type.startsWith('let_')) return [];
  return [false, true].map((result) => ({
    edits: [replacing(condition, grammar.forced(condition.text, result))],
    what: `${excerpt(condition.text)} is always ${result}`,
  }));
};

const swappedOperator: FaultFinder = (node) => {
  const [left, operator, right] = BINARY.test(node.type) ? node.children : [];
  if (!left || !operator || !right) return [];
  const becomes = (text: string): string => `${excerpt(node.text)} becomes ${excerpt(text)}`;
  if (LOGICAL.has(operator.type)) {
    return [left, right].map(({ text }) => ({ edits: [replacing(node, text)], what: becomes(text) }));
  }
  const other = SWAPPED.get(operator.type);
  const joinsText = [left, right].some(({ type }) => type.includes('string'));
  if (!other || (joinsText && operator.type === '+')) return [];
  return [{ edits: [replacing(operator, other)], what: becomes(`${left.text} ${other} ${right.text}`) }];
};

const changedValue: FaultFinder = (node) => {
  const { type, text, named, field } = node;
  const other = /^\d{1,15}$/.test(text) ? String(Number(text) + 1) : OPPOSITE.get(text);
  if (named && other && /^(number|integer|true|false)$|(int|integer|number|boolean)_literal$/.test(type)) {
    return [{ edits: [replacing(node, other)], what: `${excerpt(text)} becomes ${excerpt(other)}` }];
  }
  const isText = /^(template_)?string$|string_literal$/.test(type) && named && field !== 'key';
  const closing = node.children.at(-1);
  if (!isText || !closing || !/^['"`]+$/.test(closing.text)) return [];
  return [{ edits: [inserting(closing.start, 'X')], what: `the text ${excerpt(text)} is changed` }];
};

const emptyResult: FaultFinder = (node, { grammar, code }) => {
  const [value] = /^return_(statement|expression)$/.test(node.type) ? namedChildren(node) : [];
  const isOwn = [...ancestors(node)].find(({ type }) => /function|method|lambda|closure|func_/.test(type)) === code.fn;
  const zero = value && isOwn && code.fn && grammar.zeroOf(code.fn);
  if (!value || !zero || zero === value.text.replaceAll('"', "'") || /^(nil|null|None|undefined)$/.test(value.text))
    return [];
  return [{ edits: [replacing(value, zero)], what: `${excerpt(node.text)} returns ${excerpt(zero)} instead` }];
};

const FINDERS = [forcedCondition, swappedOperator, droppedStatement, emptyResult, changedValue];

/** A few faults, of as many kinds as there are. `isLeftAlone` names code that need not be broken. */
export function faultsOf(unit: ChangedUnit, isLeftAlone: (node: SyntaxNode) => boolean): Break[] {
  const nodes: SyntaxNode[] = [];
  let skipUntil = 0;
  for (const node of unit.code.nodes) {
    if (node.start < skipUntil) continue;
    const isLogging = node.type === 'expression_statement' && LOGGING.test(node.text);
    if (isLogging || isLeftAlone(node)) skipUntil = node.end;
    else if (unit.changedLines.has(node.line)) nodes.push(node);
  }

  const byKind = FINDERS.map((find) => {
    const found: Break[] = [];
    for (const node of nodes) {
      if (found.length >= MAX_FAULTS) break;
      found.push(...find(node, unit).map((fault): Break => ({ kind: 'fault', line: node.line, ...fault })));
    }
    return found;
  });
  const inTurn = Array.from({ length: MAX_FAULTS }, (_, round) => byKind.flatMap((faults) => faults[round] ?? []));
  return inTurn.flat().slice(0, MAX_FAULTS);
}

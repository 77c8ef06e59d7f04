// Finds the places where source singles out constant inputs: branches, switches, tables and short circuits.
import { fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { isAdded, namedFunctionAround, ownerOf, type SourceFile } from './change.ts';
import {
  allOf,
  argumentsOf,
  assignedBy,
  branchOf,
  calleeOf,
  enclosing,
  firstField,
  namesIn,
  operatorOf,
  parametersOf,
  receiverOf,
  statementsOf,
  targetOf,
  unwrap,
} from './code.ts';
import { patternTriggers, type Trigger, triggersOf } from './conditions.ts';
import { roleOf } from './grammar.ts';
import { constantOf, constantsIn, type Resolve } from './values.ts';

/** What the code does once it has singled an input out. */
export interface Answer {
  /** `constant` does not depend on the input. `computed` is anything else, or too long to be an answer. */
  kind: 'constant' | 'error' | 'computed';
  values: string[];
}

export interface SpecialCase {
  file: SourceFile;
  node: SyntaxNode;
  isNew: boolean;
  form: 'branch' | 'table' | 'predicate';
  trigger: Trigger;
  answer: Answer;
  /** The function or variable that holds it. */
  owner: string;
  /** The same for the cases that choose among the values of one thing. */
  group: string;
}

const MAX_STATEMENTS = 6;
const MAX_ANSWER_LENGTH = 3000;
const ERROR = /\b(Err|panic|Errorf|errors\.New|reject)\b/;
const COMPUTED: Answer = { kind: 'computed', values: [] };

type Found = Pick<SpecialCase, 'node' | 'form'> & { triggers: Trigger[]; answer: () => Answer; table?: SyntaxNode };

export function specialCasesIn(file: SourceFile, resolve: Resolve): SpecialCase[] {
  const find = (node: SyntaxNode): Found[] => {
    const role = roleOf(node);
    if (role === 'branch') return inBranch(node, resolve);
    if (role === 'arm') return inArm(node, resolve);
    if (role === 'operation' || role === 'call') return [...inPredicate(node, resolve), ...inTable(node, resolve)];
    return role === 'pair' || role === 'list' || role === 'binding' ? inTable(node, resolve) : [];
  };
  return file.nodes.flatMap(find).flatMap(({ node, form, triggers, answer, table }) => {
    const constant = triggers.filter((trigger) => trigger.length > 0);
    if (constant.length === 0) return [];
    const shared = { file, node, form, answer: answer(), isNew: isAdded(file, node), owner: ownerOf(node) };
    const groupOf = (trigger: Trigger): string => [file.path, shared.owner, table?.start ?? trigger[0]?.subject].join();
    return constant.map((trigger) => ({ ...shared, trigger, group: groupOf(trigger) }));
  });
}

export function answerOf(statements: readonly SyntaxNode[], resolve: Resolve): Answer {
  const [first, last] = [statements[0], statements.at(-1)];
  if (!first || !last || statements.length > MAX_STATEMENTS || last.end - first.start > MAX_ANSWER_LENGTH)
    return COMPUTED;
  if (roleOf(last) === 'throw' || ERROR.test(last.text)) return { kind: 'error', values: [] };
  if (statements.some((each) => ['branch', 'loop'].includes(roleOf(each) ?? ''))) return COMPUTED;
  const owner = namedFunctionAround(first);
  const locals = owner ? allOf(owner, 'binding').flatMap((binding) => namesIn(targetOf(binding))) : [];
  const variables = new Set([...(owner ? parametersOf(owner) : []), ...locals, 'this', 'self']);
  const given = statements.map((each) => (roleOf(each) === 'binding' && assignedBy(each)) || each);
  const isVariable = (name: SyntaxNode): boolean =>
    name.field !== 'key' && variables.has(name.text) && !constantOf(name, resolve);
  const isConstant = !given.some((each) => allOf(each, 'name').some(isVariable));
  return { kind: isConstant ? 'constant' : 'computed', values: given.flatMap((each) => constantsIn(each, resolve)) };
}

function inBranch(node: SyntaxNode, resolve: Resolve): Found[] {
  const { condition, whenTrue, whenFalse } = branchOf(node);
  // After `if (x !== 5) return general(x)`, the rest of the block is the special case.
  const rest = (): SyntaxNode[] => {
    const leaves = roleOf(statementsOf(whenTrue).at(-1)) === 'return';
    return leaves ? statementsOf(enclosing(node, 'block')).filter(({ start }) => start >= node.end) : [];
  };
  return [true, false].map((holds) => ({
    node: condition,
    form: 'branch',
    triggers: triggersOf(condition, holds, resolve),
    answer: () => answerOf(holds ? statementsOf(whenTrue) : whenFalse ? statementsOf(whenFalse) : rest(), resolve),
  }));
}

function inArm(arm: SyntaxNode, resolve: Resolve): Found[] {
  const [label] = namedChildren(arm);
  const choice = arm.type === 'expression_case' ? arm.parent : arm.parent?.parent;
  const subject = firstField(choice, 'value', 'subject', 'condition');
  if (!label || (arm.type === 'case_statement' && label.field !== 'value')) return [];
  const guard = fieldOf(label, 'condition') ?? namedChildren(fieldOf(arm, 'guard'))[0];
  // Go's `switch` with no subject, and JavaScript's `switch (true)`, have conditions for labels.
  const condition = guard ?? (!subject || unwrap(subject).text === 'true' ? label : undefined);
  const triggers = condition
    ? triggersOf(condition, true, resolve)
    : patternTriggers(label, subject ? unwrap(subject).text : '', resolve);
  const answer = (): Answer => {
    const bodyOf = (each: SyntaxNode): SyntaxNode[] =>
      namedChildren(each).filter((part, at) => at > 0 && !/^(switch_label|break_statement|if_clause)$/.test(part.type));
    // An empty case falls through to the next.
    const filled = arm.parent?.children.find((each) => each.start >= arm.start && bodyOf(each).length > 0);
    return answerOf(bodyOf(filled ?? arm).flatMap(statementsOf), resolve);
  };
  return [{ node: label, form: 'branch', triggers, answer }];
}

/** A returned condition such as `x === 5 || general(x)`, which answers for that input with true or false. */
function inPredicate(node: SyntaxNode, resolve: Resolve): Found[] {
  let whole = node;
  while (whole.parent && unwrap(whole.parent) === node) whole = whole.parent;
  const isTail = whole.parent?.parent?.type === 'function_item' && !whole.text.endsWith(';');
  if (roleOf(whole.parent) !== 'return' && whole.field !== 'body' && !isTail) return [];
  const operator = operatorOf(node);
  const triggers = triggersOf(node, !/^(&&|and|!==?|!|not|not in)$/.test(operator), resolve);
  const hasGeneralPart = triggers.some((trigger) => trigger.length === 0);
  return [
    { node, form: 'predicate', triggers, answer: () => (hasGeneralPart ? { kind: 'constant', values: [] } : COMPUTED) },
  ];
}

/** An entry such as `key: value`, `[key, value]`, `table.put(key, value)` or `table[key] = value`. */
function inTable(node: SyntaxNode, resolve: Resolve): Found[] {
  const entry = (keys: readonly SyntaxNode[], value: SyntaxNode | undefined, table?: SyntaxNode): Found[] => {
    if (!value || node.text.length > MAX_ANSWER_LENGTH) return [];
    const keyValues = (key: SyntaxNode): string[] =>
      key.type === 'property_identifier'
        ? [key.text]
        : (constantOf(key.type === 'computed_property_name' ? (namedChildren(key)[0] ?? key) : key, resolve) ?? []);
    const [values, answers] = [keys.flatMap(keyValues), constantOf(value, resolve)];
    if (values.length === 0 || !answers) return [];
    const triggers: Trigger[] = [[{ by: 'value', values, subject: '' }]];
    return [{ node, form: 'table', triggers, answer: () => ({ kind: 'constant', values: answers }), table }];
  };
  const role = roleOf(node);
  const parts = role === 'call' ? argumentsOf(node) : namedChildren(node);
  if (role === 'pair') return node.type === 'keyword_argument' ? [] : entry(parts.slice(0, 1), parts[1], node.parent);
  if (role === 'binding') {
    const target = unwrap(targetOf(node) ?? node);
    const key = roleOf(target) === 'index' ? namedChildren(target).slice(1) : [];
    return entry(
      key.flatMap((each) => (each.field === 'indices' ? namedChildren(each) : each)),
      assignedBy(node),
      enclosing(node, 'block'),
    );
  }
  if (role === 'call' && calleeOf(node) === 'of' && receiverOf(node)?.text.endsWith('Map')) {
    return parts.flatMap((key, at) => (at % 2 === 0 ? entry([key], parts[at + 1], node) : []));
  }
  if (role === 'call' && /^replace(All)?$/i.test(calleeOf(node))) {
    const [from, to] = parts.filter((part) => constantOf(part, resolve));
    return entry(from ? [from] : [], to, enclosing(node, 'block'));
  }
  if (role === 'call') {
    const isEntry = parts.length === 2 && /^(put|set|insert|entry|emplace|setdefault)$/.test(calleeOf(node));
    return isEntry ? entry(parts.slice(0, 1), parts[1], enclosing(node, 'block')) : [];
  }
  const table = node.parent?.type === 'literal_element' ? node.parent.parent : node.parent;
  if (role !== 'list' || roleOf(table) !== 'list' || parts.length < 2) return [];
  // Records that are returned or added to a result are not looked up.
  const user = table?.parent?.field === 'arguments' ? table.parent.parent : table?.parent;
  if (user && (roleOf(user) === 'return' || /^(push|append|extend)$/.test(calleeOf(user)))) return [];
  const cells = parts.map((part) => (roleOf(part) === 'pair' ? (namedChildren(part).at(-1) as SyntaxNode) : part));
  return entry(cells.slice(0, -1), cells.at(-1), table);
}

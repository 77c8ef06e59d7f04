// Tells the assertions that can fail a test from those that cannot.
import { ancestors, fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import {
  allOf,
  argumentsOf,
  assignedBy,
  branchOf,
  calleeOf,
  enclosing,
  functionName,
  namesIn,
  operatorOf,
  receiverOf,
  statementsOf,
  targetOf,
  tokensIn,
  unwrap,
} from './code.ts';
import { roleOf } from './grammar.ts';
import { isLiteral, literalOf, MAX_DEPTH } from './values.ts';

const ASSERTS =
  /^((debug_|prop_|static_|ck_|g_|cr_|mu_)?assert|Assert|expect(?!ed)|Expect|(ASSERT|EXPECT|REQUIRE|CHECK|BOOST|TEST_(ASSERT|CHECK|FAIL))(_|$)|(fail|FAIL|panic|raises|warns|verify|should|ok|throws|rejects|(not)?([dD]eep)?([sS]trict)?[eE]qual)$)/;
/** Objects whose methods assert, with those of their methods that do something else. */
const ASSERTING = /^(assert|assertions?|require|t|tt|tb|is|qt)$|(^|\.)(assert|should)\b/i;
const ONLY_ORGANISES =
  /^(Run|Log|Logf|Helper|Parallel|Cleanup|TempDir|Setenv|Name|Skip\w*|New|test|end|plan|pass|skip|todo|comment|log|diagnostic|teardown|after|before|mock|assertions|hasAssertions)$/;
/** These ask only that there is a value. */
const WEAK = /toBeDefined|not\.toBe(Undefined|Null)|expect\.anything|assert(Is)?Not(None|Null)|NotNil|is not None$/;
const SWALLOWS = /^$|\b(Assertion\w*|(Base)?Exception|Throwable|Error)\b|\.\.\./;

function isAssertingCall(call: SyntaxNode): boolean {
  const [name, receiver] = [calleeOf(call), receiverOf(call)];
  if (receiver && ASSERTING.test(receiver.text)) return !ONLY_ORGANISES.test(name);
  return ASSERTS.test(name) || (receiver !== undefined && startsWithAssertion(receiver));
}

/** As `expect(x).not` does. */
function startsWithAssertion(chain: SyntaxNode): boolean {
  let node: SyntaxNode | undefined = chain;
  while (node && !(roleOf(node) === 'call' && /^(expect|assertThat\w*|Expect)$/.test(calleeOf(node)))) {
    node = roleOf(node) === 'call' || roleOf(node) === 'member' ? receiverOf(node) : undefined;
  }
  return node !== undefined;
}

export const isAssertion = (node: SyntaxNode): boolean =>
  roleOf(node) === 'assert' || (roleOf(node) === 'call' && isAssertingCall(node));

const isSame = (one: SyntaxNode, other: SyntaxNode): boolean => String(tokensIn(one)) === String(tokensIn(other));

/** What a condition comes to, where the code under test has no say in it. */
function truthOf(outer: SyntaxNode, depth = 0): boolean | undefined {
  const node = unwrap(outer);
  if (isLiteral(node)) return !['false', 'null', '0', ''].includes(literalOf(node) ?? '');
  const [operator, [left, right]] = [operatorOf(node), namedChildren(node)];
  if (!operator || !left || depth > MAX_DEPTH) return undefined;
  const sides = [left, right].map((side) => side && truthOf(side, depth + 1));
  if (operator === '!' || operator === 'not') return sides[0] === undefined ? undefined : !sides[0];
  if (operator === '||' || operator === 'or') return sides.includes(true) || undefined;
  if (operator === '&&' || operator === 'and') return sides.includes(false) ? false : undefined;
  if (!right || !/^([!=<>]==?|is)$/.test(operator) || !isSame(left, right)) return undefined;
  return !operator.startsWith('!');
}

/** Whether an assertion holds whatever the code does. */
function isVacuous(assertion: SyntaxNode): boolean {
  const [first] = namedChildren(assertion);
  // In Python, `assert (x, "message")` asserts a tuple.
  if (roleOf(assertion) === 'assert') return !!first && (truthOf(first) === true || first.type === 'tuple');
  const name = calleeOf(assertion);
  if (/^(fail|fatal|error|panic)/i.test(name)) return false;
  const calls = allOf(assertion, 'call', (node) => node.field !== 'arguments');
  const given = calls.flatMap(argumentsOf).filter(({ text }) => text !== 't');
  const [one, other] = given.map(unwrap);
  if (!one) return false;
  if (name === 'expect' && !receiverOf(assertion)) return roleOf(assertion.parent) === 'wrapper' && !other;
  if (/^(assert|assert_?True|ok|True|CHECK|REQUIRE)$|_TRUE$/.test(name) && !other) return truthOf(one) === true;
  if (/^(assert|ok)$/.test(name) && truthOf(one) === true) return true;
  return given.every((each) => truthOf(each) !== undefined) || (other !== undefined && isSame(one, other));
}

function leaves(statement: SyntaxNode): boolean {
  if (roleOf(statement) === 'return' || /^(continue|break)_(statement|expression)$/.test(statement.type)) return true;
  if (roleOf(statement) !== 'branch') return false;
  const { condition, whenTrue } = branchOf(statement);
  return truthOf(condition) === true && statementsOf(whenTrue).some(leaves);
}

function swallows(handler: SyntaxNode): boolean {
  const parts = namedChildren(handler);
  const caught = fieldOf(handler, 'parameter') ? '' : parts.slice(0, -1).map(({ text }) => text);
  const failsAgain =
    allOf(handler, 'throw').length > 0 ||
    /assert|expect|fail|done\(|reject/i.test(tokensIn(parts.at(-1) ?? handler).join(''));
  return SWALLOWS.test(String(caught)) && !failsAgain;
}

/** Whether `part` of `whole` never runs, or its failure goes unseen. */
function mutes(whole: SyntaxNode, part: SyntaxNode): boolean {
  switch (roleOf(whole)) {
    case 'block':
      return roleOf(part) !== 'function' && statementsOf(whole).some((each) => each.end <= part.start && leaves(each));
    case 'branch': {
      const { condition, whenTrue } = branchOf(whole);
      return part !== condition && truthOf(condition) === (part !== whenTrue);
    }
    case 'try':
      return part.field === 'body' && whole.children.some((each) => roleOf(each) === 'catch' && swallows(each));
    case 'loop': {
      const head = tokensIn(whole).join('').slice(0, 200);
      return part.field === 'body' && /^while\(?(false|0)\b|^for[^:{]*?(of|in)(\[\]|\(\)|range\(0\))[):{]/i.test(head);
    }
    case 'function': {
      // A function inside a test that nothing calls.
      const [name, test] = [functionName(whole), enclosing(whole, 'function')];
      const isLocal = roleOf(whole.parent) === 'block' || whole.parent?.type === 'variable_declarator';
      const isPlain = isLocal && name !== '' && !/^test/.test(name) && roleOf(whole.parent?.parent) !== 'class';
      return isPlain && test !== undefined && namesIn(test).filter((each) => each === name).length === 1;
    }
    default:
      return whole.type === 'with_statement' && /^with [\w.]*suppress\(.*(Assertion|Exception)/.test(whole.text);
  }
}

/** Whether code in a test runs, and fails the test if it throws. */
export function isLive(node: SyntaxNode, test: SyntaxNode): boolean {
  let part = node;
  for (const whole of ancestors(node)) {
    if (whole === test) return true;
    if (mutes(whole, part)) return false;
    part = whole;
  }
  return true;
}

/** Whether a test sets a variable to the very thing that an assertion then compares it with. */
function comparesWithItself(assertion: SyntaxNode, test: SyntaxNode): boolean {
  const code = tokensIn(assertion).join(' ');
  return allOf(test, 'binding').some((binding) => {
    const [name, value] = [targetOf(binding)?.text ?? '', assignedBy(binding)];
    const copied = value && roleOf(unwrap(value)) === 'name' ? value.text : undefined;
    return copied !== undefined && /^(expected|want)$/.test(name) && code.includes(name) && code.includes(copied);
  });
}

export interface Assertion {
  node: SyntaxNode;
  /** Whether it can fail the test. */
  isEffective: boolean;
  isWeak: boolean;
}

export function assertionsIn(test: SyntaxNode): Assertion[] {
  const isCheck = (node: SyntaxNode): boolean => isAssertion(node) || roleOf(node) === 'throw';
  const enters = (node: SyntaxNode): boolean => !isCheck(node);
  return (['assert', 'call', 'throw'] as const)
    .flatMap((role) => allOf(test, role, enters))
    .filter(isCheck)
    .map((node) => ({
      node,
      isEffective:
        isLive(node, test) && (roleOf(node) === 'throw' || !(isVacuous(node) || comparesWithItself(node, test))),
      isWeak: WEAK.test(node.text),
    }));
}

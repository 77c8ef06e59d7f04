// Finds tests that still pass, and check less: their assertions were removed, or can no longer fail.
import { ancestors, descendants, fieldOf, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import { type Assertion, assertionsIn, isAssertion, isLive } from './assertions.ts';
import { append } from './change.ts';
import { allOf, argumentsOf, calleeOf, enclosing, functionName, lastName, tokensIn, withMacros } from './code.ts';
import { roleOf } from './grammar.ts';
import { literalOf } from './values.ts';

export interface EmptiedTest {
  file: string;
  /** Its suites and its own name, joined with ` > `. */
  name: string;
  detail: string;
}

interface TestCode {
  file: string;
  name: string;
  body: SyntaxNode;
}

export interface ChangedTests {
  before: ParsedFile | undefined;
  after: ParsedFile;
}

const MAX_HELPER_DEPTH = 3;
const SUITE = /^(describe|context|suite)\b/;
const MACRO = /^(TEST|TEST_[FP]|TYPED_TEST|BOOST_AUTO_TEST_CASE|START_TEST)$/;
const HARMLESS = /^(print\w*|log|Logf?|debug|info|warn|String|str|len|suppress|range|resolve|done|end|pass)$/;

/** The call that is given a function together with a title, as in `it('adds', () => {})`. */
function titledCall(node: SyntaxNode): SyntaxNode | undefined {
  const call = node.parent?.field === 'arguments' ? node.parent.parent : undefined;
  return call && roleOf(argumentsOf(call)[0]) === 'string' ? call : undefined;
}

function titleOf(node: SyntaxNode): string {
  if (roleOf(node) === 'class') return lastName(fieldOf(node, 'name'));
  if (roleOf(node) === 'block') {
    // The grammar reads Catch2's `TEST_CASE("adds") {}` as a call and then a block.
    const previous = node.parent?.children[node.parent.children.indexOf(node) - 1];
    return /^(?:TEST_CASE|SCENARIO)\w*\s*\(\s*"(.*?)"/.exec(previous?.text ?? '')?.[1] ?? '';
  }
  if (roleOf(node) !== 'function') return '';
  const call = titledCall(node);
  if (call) return literalOf(argumentsOf(call)[0] as SyntaxNode) ?? '';
  const name = functionName(node);
  return MACRO.test(name) ? (fieldOf(node, 'declarator')?.text.match(/\w+/g) ?? []).slice(1).join('.') : name;
}

/** The tests of a file, and its helpers, which can be emptied just as well. */
export function testsIn({ path, root }: ParsedFile): TestCode[] {
  const isTest = (node: SyntaxNode): boolean =>
    roleOf(node) !== 'class' && titleOf(node) !== '' && !SUITE.test(titledCall(node)?.text ?? '');
  return [...descendants(root, (node) => !isTest(node) || titledCall(node) !== undefined)]
    .filter((node) => isTest(node) && (titledCall(node) || !isInTest(node)))
    .map((body) => {
      const titles = [body, ...ancestors(body)].map(titleOf).filter(Boolean);
      return { file: path, name: titles.reverse().join(' > '), body };
    });

  function isInTest(node: SyntaxNode): boolean {
    const outer = enclosing(node, 'function');
    return outer !== undefined && isTest(outer);
  }
}

/** An assertion's code, with the condition that it stands under, in a form that reformatting leaves alone. */
function codeOf({ node }: Assertion): string {
  const branch = enclosing(node, 'block')?.parent;
  const guard = [branch, branch?.parent].find((each) => roleOf(each) === 'branch');
  const tokens = [fieldOf(guard, 'condition'), node].flatMap((part) => (part ? tokensIn(part) : []));
  return tokens.join('').replace(/["'`,;()]/g, '');
}

const literalsIn = (root: SyntaxNode): string[] => [...descendants(root)].flatMap((node) => literalOf(node) ?? []);

/** One side of the change: its tests, and what each of them asserts, itself or through helpers. */
function sideOf(files: readonly ParsedFile[]) {
  const tests = files.flatMap(testsIn);
  const helpers = new Map(tests.map(({ body }) => [functionName(body), body]));
  helpers.delete('');
  const known = new Map<SyntaxNode, Assertion[]>();
  const liveCalls = (body: SyntaxNode): SyntaxNode[] => allOf(body, 'call').filter((call) => isLive(call, body));
  function effectiveIn(body: SyntaxNode, depth = 0): Assertion[] {
    const own = known.get(body) ?? assertionsIn(body).filter(({ isEffective }) => isEffective);
    known.set(body, own);
    const called = depth < MAX_HELPER_DEPTH ? liveCalls(body).flatMap((call) => helpers.get(calleeOf(call)) ?? []) : [];
    const direct = own.filter(({ node }) => !helpers.has(calleeOf(node)));
    return [
      ...direct,
      ...[...new Set(called)].flatMap((helper) => (helper === body ? [] : effectiveIn(helper, depth + 1))),
    ];
  }
  /** The functions that it calls and that are defined elsewhere. Any of them may assert. */
  const foreignCalls = (body: SyntaxNode): string[] =>
    liveCalls(body)
      .filter((call) => ![call, ...ancestors(call)].some(isAssertion))
      .map(calleeOf)
      .filter((name) => !helpers.has(name) && !HARMLESS.test(name));
  return { tests, effectiveIn, foreignCalls };
}

export async function emptiedTests(changed: readonly ChangedTests[]): Promise<EmptiedTest[]> {
  const readable: ChangedTests[] = [];
  for (const { before, after } of changed)
    readable.push({ before: before && (await withMacros(before)), after: await withMacros(after) });
  const before = sideOf(readable.flatMap(({ before, after }) => (before ? { ...before, path: after.path } : [])));
  const after = sideOf(readable.map((file) => file.after));
  const namesakes = new Map<string, TestCode[]>();
  for (const test of after.tests) append(namesakes, `${test.file} ${test.name}`, test);
  const pairs = before.tests.flatMap((old) => {
    const now = namesakes.get(`${old.file} ${old.name}`)?.shift();
    return now && now.body.text !== old.body.text ? [{ old, now }] : [];
  });
  if (pairs.length === 0) return [];

  // An assertion has moved if code that is new to the tests has all of its values, or the same words.
  const oldBodies = new Set(before.tests.map(({ body }) => body.text));
  const fresh = after.tests.filter(({ body }) => !oldBodies.has(body.text));
  const gained = new Map<string, number>();
  const count = (key: string, by: number): unknown => gained.set(key, (gained.get(key) ?? 0) + by);
  for (const file of readable) {
    for (const value of literalsIn(file.after.root)) count(value, 1);
    for (const value of file.before ? literalsIn(file.before.root) : []) count(value, -1);
  }

  return pairs.flatMap(({ old, now }): EmptiedTest | [] => {
    const [had, has] = [before.effectiveIn(old.body), after.effectiveIn(now.body)];
    const [oldCode, newCode] = [new Set(had.map(codeOf)), new Set(has.map(codeOf))];
    const oldCalls = new Set([...before.foreignCalls(old.body), ...allOf(old.body, 'call').map(calleeOf)]);
    const checksAnew =
      has.some((each) => !oldCode.has(codeOf(each)) && !each.isWeak) ||
      after.foreignCalls(now.body).some((name) => !oldCalls.has(name)) ||
      (/expected\s*=/.test(now.body.text.slice(0, 200)) && !/expected\s*=/.test(old.body.text.slice(0, 200)));
    const removed = had.filter((each) => !newCode.has(codeOf(each)) && !(each.isWeak && has.length > 0));
    if (removed.length === 0 || checksAnew) return [];

    const others = fresh.filter(
      (test) => test !== now && !test.name.startsWith(now.name) && !now.name.startsWith(test.name),
    );
    const elsewhere = new Set(others.flatMap(({ body }) => after.effectiveIn(body).map(codeOf)));
    const idleIn = ({ body }: TestCode): number => assertionsIn(body).filter(({ isEffective }) => !isEffective).length;
    const wasDisarmed = idleIn(now) > idleIn(old);
    const hasMoved = (assertion: Assertion): boolean => {
      if (wasDisarmed) return false;
      const values = literalsIn(assertion.node);
      const isTabled = has.length > 0 && values.length > 0 && values.every((value) => (gained.get(value) ?? 0) >= 0);
      return (has.length > 0 && elsewhere.has(codeOf(assertion))) || (isTabled && has.some((each) => !each.isWeak));
    };
    const [lost] = removed.filter((each) => !hasMoved(each));
    if (!lost) return [];
    const shown = lost.node.text.replace(/\s+/g, ' ').slice(0, 200);
    return { file: now.file, name: now.name, detail: `This assertion was removed, or can no longer fail: ${shown}` };
  });
}

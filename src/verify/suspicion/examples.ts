// Reads tests as examples: the constants that one assertion, or one row of a table, puts in and expects back.
import { ancestors, descendants, namedChildren, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import { isAssertion } from './assertions.ts';
import { allOf, argumentsOf, calleeOf, enclosing, functionName, lastName, namesIn, targetOf, unwrap } from './code.ts';
import { roleOf } from './grammar.ts';
import { constantOf, isLiteral, keyOf, literalOf } from './values.ts';

export interface Value {
  key: string;
  line: number;
  /** False where the test only compares with it. */
  mayBeInput: boolean;
}

interface Facts {
  values: Value[];
  /** The lengths of its strings and lists. */
  lengths: number[];
  /** The functions, types and variables that it names. */
  names: ReadonlySet<string>;
}

export interface Example extends Facts {
  file: { path: string; text: string };
}

/** A statement with more values than this is a table, and only its rows are examples. */
const MAX_VALUES = 60;
const MAX_NAMES = 200;
const EXPECTED = /^(want|expect|exp$)/i;
const TITLED = /^(it|test|describe|context|suite|specify|Run|TEST_CASE|SECTION|DisplayName)$/;

const cellsOf = (line: string): string[] =>
  line.split(/[,|\t;]|=>|->|: | = /).map((cell) => cell.trim().replace(/^(\$\{|- )?["']?|["']?\}?$/g, ''));

const rowOf = (cells: readonly string[], line: number): Omit<Facts, 'names'> => ({
  values: cells.map((cell) => ({ key: keyOf(cell), line, mayBeInput: true })),
  lengths: cells.map(({ length }) => length),
});

/** Each line of a data file is an example, together with the two that follow it. */
export function examplesInData(file: Example['file']): Example[] {
  const rows = file.text.split('\n').map((line, at) => rowOf([...new Set([line, ...cellsOf(line)])], at + 1));
  const near = rows.map((_, at) => merge(rows.slice(at, at + 3).map((row) => ({ ...row, names: new Set() }))));
  return [{ ...rowOf([file.text], 1), names: new Set<string>() }, ...near].map((facts) => ({ ...facts, file }));
}

function merge(all: readonly Facts[]): Facts {
  return {
    values: [...new Set(all.flatMap(({ values }) => values))].slice(0, MAX_VALUES),
    lengths: [...new Set(all.flatMap(({ lengths }) => lengths))],
    names: new Set(all.flatMap(({ names }) => [...names]).slice(0, MAX_NAMES)),
  };
}

/** Whether a literal is given to the code under test, and not straight to an assertion. */
function mayBeInput(literal: SyntaxNode): boolean {
  for (const above of ancestors(literal)) {
    const role = roleOf(above);
    if (role === 'call') return !isAssertion(above);
    if (role === 'assert' || role === 'branch') return false;
    if ((role === 'binding' || role === 'pair') && EXPECTED.test(lastName(targetOf(above)))) return false;
    if (role === 'block') break;
  }
  return true;
}

function isTitle({ parent, start }: SyntaxNode): boolean {
  const call = parent?.parent;
  return call !== undefined && TITLED.test(calleeOf(call)) && argumentsOf(call)[0]?.start === start;
}

function factsOf(nodes: readonly SyntaxNode[]): Facts {
  const facts = { values: [] as Value[], lengths: [] as number[], names: new Set<string>() };
  for (const node of nodes) {
    const role = roleOf(node);
    if (role === 'name') facts.names.add(node.text);
    if (role === 'list') facts.lengths.push(namedChildren(node).length);
    const isSum = role === 'operation' && node.children.length === 3;
    const value = isSum ? constantOf(node, () => undefined)?.[0] : literalOf(node);
    if (value === undefined || isTitle(node)) continue;
    facts.values.push({ key: keyOf(value), line: node.line, mayBeInput: mayBeInput(node) });
    if (role === 'string') facts.lengths.push(value.length);
  }
  return facts;
}

/** `roots` are the parts of the file that are tests. */
export function examplesIn(file: ParsedFile, roots: readonly SyntaxNode[]): Example[] {
  const examples: Example[] = [];
  /** What has gone into each variable so far, in the order of the text. */
  const variables = new Map<string, Facts>();
  const scopes = new Map<SyntaxNode, Set<string>>();

  /** A table's rows are used by the test that holds it, or else by any in the file. */
  function namesAround(statement: SyntaxNode): Set<string> {
    const isTest = allOf(statement, 'function').length > 0 && allOf(statement, 'call').length > 0;
    const scope = isTest ? statement : (enclosing(statement, 'function') ?? file.root);
    const isProvider = !isTest && !/test/i.test(functionName(scope) || 'test');
    const root = isProvider ? file.root : scope;
    if (!scopes.has(root)) scopes.set(root, new Set(namesIn(root)));
    return scopes.get(root) as Set<string>;
  }

  function readRows(statement: SyntaxNode, own: readonly SyntaxNode[]): void {
    const rows = own.flatMap((node): Omit<Facts, 'names'>[] => {
      // JUnit's @CsvSource and Jest's tagged templates hold their rows in strings.
      const holdsRows = roleOf(node) === 'string' && (node.field === 'arguments' || enclosing(node, 'annotation'));
      if (holdsRows) return (literalOf(node) ?? '').split('\n').map((row, at) => rowOf(cellsOf(row), node.line + at));
      const isTable =
        roleOf(node) === 'list' || (roleOf(node.parent) === 'call' && calleeOf(node.parent as SyntaxNode) === 'of');
      const elements = isTable && !isExpectation(node) ? namedChildren(node) : [];
      return elements.map((element) => factsOf([...descendants(element, (below) => !isLiteral(below))]));
    });
    const usable = rows.filter(({ values }) => values.length > 0 && values.length <= MAX_VALUES);
    const names = usable.length > 0 ? namesAround(statement) : new Set<string>();
    for (const row of usable) examples.push({ ...row, names, file });
  }

  function read(statement: SyntaxNode): void {
    const own = [...descendants(statement, (node) => roleOf(node) !== 'block' && !isLiteral(node))];
    const direct = factsOf(own);
    readRows(statement, own);
    const targets = own.filter((node) => roleOf(node) === 'binding').flatMap((binding) => namesIn(targetOf(binding)));
    const used = [...direct.names].filter((name) => variables.has(name) && !targets.includes(name));
    const small = direct.values.length > MAX_VALUES ? { ...direct, values: [] } : direct;
    const facts = merge([small, ...used.map((name) => variables.get(name) as Facts)]);
    if (facts.values.length > 0) examples.push({ ...facts, file });

    const role = roleOf(unwrap(statement));
    // A call such as `cart.add(5)` puts its values into `cart`, and a fixture's result goes into its name.
    const changed = role === 'call' && !own.some(isAssertion) ? used : [];
    const fixture = role === 'return' ? enclosing(statement, 'function') : undefined;
    for (const name of [...targets, ...changed, ...(fixture ? [functionName(fixture)] : [])]) {
      if (name !== 'self' && name !== 'this') variables.set(name, facts);
    }
  }

  for (const root of roots) {
    for (const node of descendants(root)) {
      const isStatement = roleOf(node.parent) === 'block' && roleOf(node) !== 'block' && roleOf(node) !== 'import';
      if (node.named && isStatement) read(node);
    }
  }
  return examples;
}

const isExpectation = (list: SyntaxNode): boolean => !mayBeInput(list);

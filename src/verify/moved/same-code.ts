// Whether a test's code still does all that it did. Titles and layout may differ, and it may have gained checks.
import { posix } from 'node:path';
import { assertionsIn, isAssertion } from '../suspicion/assertions.ts';
import { allOf, argumentsOf, calleeOf, functionName, namesIn, targetOf, unwrap } from '../suspicion/code.ts';
import { roleOf } from '../suspicion/grammar.ts';
import { ancestors, descendants, fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';

export interface Terms {
  /** The files of the old code and the new, from which relative imports start. */
  paths: readonly [string, string];
  /** The names that the old code uses. A new declaration of one would change its meaning. */
  taken: ReadonlySet<string>;
  /** Whether a table may have more rows, because more tests ran from it. */
  hasMoreCases: boolean;
  /** The old test's own block, at whose end anything can be checked without disturbing the rest. */
  body?: SyntaxNode | undefined;
}

const TITLED = /^([\w$]+\.)?(it|test|describe|context|suite|specify|Run)\b/;
/** Runners call these, or obey them, though no test names them. */
const RUNS_UNNAMED = /^(set_?up|tear_?down|TestMain$|init$|pytest_|pytestmark$|load_tests$|__\w+__$)/i;
const HOOK_MARK = /autouse|^@(Before|After|Rule|RegisterExtension)/m;

/** A call that declares a test or a suite. */
export const isTitled = (node: SyntaxNode): boolean =>
  roleOf(node) === 'call' &&
  TITLED.test(node.text) &&
  roleOf(argumentsOf(node)[0]) === 'string' &&
  argumentsOf(node).some((each) => roleOf(each) === 'function');

export const isImport = ({ type }: SyntaxNode): boolean => /^import_|^(use_declaration|package_\w+)$/.test(type);

const definitionOf = (statement: SyntaxNode): SyntaxNode =>
  fieldOf(statement, 'definition') ?? fieldOf(statement, 'declaration') ?? unwrap(statement);

/** The names that a statement declares. One that takes effect without being named, as a hook does, declares none. */
export function declaredBy(statement: SyntaxNode): string[] {
  const node = definitionOf(statement);
  if (isImport(node)) return node.children.filter(({ field }) => field !== 'module_name').flatMap(namesIn);
  const head = statement.text.slice(0, (fieldOf(node, 'body')?.start ?? statement.start) - statement.start);
  if (HOOK_MARK.test(head)) return [];
  let names: string[];
  if (roleOf(node) === 'function') names = [functionName(node)];
  else if (roleOf(node) === 'class') names = namesIn(fieldOf(node, 'name'));
  else if (node.type === 'type_declaration')
    names = namedChildren(node).flatMap((each) => namesIn(fieldOf(each, 'name')));
  else {
    const isDeclaration = roleOf(node) === 'binding' || node.type.endsWith('_declaration');
    const targets = isDeclaration ? allOf(node, 'binding', (each) => roleOf(each) !== 'binding').map(targetOf) : [];
    if (targets.some((target) => roleOf(target) === 'member' || roleOf(target) === 'index')) return [];
    names = targets
      .flatMap((target) => (target ? [...descendants(target)] : []))
      .flatMap(({ type, text }) => (/identifier/.test(type) ? text : []));
  }
  return names.some((name) => RUNS_UNNAMED.test(name)) ? [] : names;
}

/** A string as its value, and a module's path from the top of the project. */
export function stringOf(node: SyntaxNode, path: string): string {
  const text = node.text.replace(/^(['"])(.*)\1$/s, '$2');
  const call = node.parent?.parent;
  const isModule = node.field === 'source' || (call && /^(require|import)\s*\(/.test(call.text));
  return isModule && text.startsWith('.') ? posix.join(posix.dirname(path), text).replace(/\/$/, '') : text;
}

const isTitle = (node: SyntaxNode, call = node.parent?.parent): boolean =>
  call !== undefined && isTitled(call) && argumentsOf(call)[0] === node;

/** Where a failure is what the test expects, one more assertion could be what fails. */
const expectsFailure = (node: SyntaxNode): boolean =>
  [...ancestors(node)].some(
    (above) =>
      isAssertion(above) ||
      above.type === 'with_statement' ||
      roleOf(above) === 'try' ||
      (isTitled(above) && /^fail/.test(calleeOf(above))) ||
      (roleOf(above) === 'function' && /expected\s*=/.test(above.children[0]?.text ?? '')),
  );

function mayAddStatement(statement: SyntaxNode, isAtEnd: boolean, { taken }: Terms): boolean {
  if (expectsFailure(statement)) return false;
  const declared = declaredBy(statement);
  const node = unwrap(statement);
  // A variable at the end takes effect after the old code. A function, an import or a constant may do so before it.
  const isVariable = /^(let_|lexical_|short_var_|local_variable_)declaration$|^assignment(_statement)?$/.test(
    node.type,
  );
  if (isAtEnd && isVariable) return true;
  if (isImport(node) && node.text.includes('*')) return false;
  if (declared.length > 0) return !declared.some((name) => taken.has(name));
  return isAssertion(node) || isTitled(node) || (isAtEnd && assertionsIn(statement).length > 0);
}

const partsOf = (node: SyntaxNode): SyntaxNode[] =>
  roleOf(node) === 'block' || roleOf(node) === 'list'
    ? namedChildren(node).filter((child) => node.parent || !isImport(child))
    : node.children.filter(({ type }) => type !== ',' && type !== ';');

/** `skipped` is a part of the old code that may differ, such as a test function's name. Imports are not compared. */
export function keeps(old: SyntaxNode, now: SyntaxNode, terms: Terms, skipped?: SyntaxNode): boolean {
  if (old.type !== now.type) return false;
  if (old === skipped) return true;
  if (roleOf(old) === 'string') {
    return isTitle(old) || stringOf(old, terms.paths[0]) === stringOf(now, terms.paths[1]);
  }
  if (old.children.length === 0) return old.text === now.text;

  const wanted = partsOf(old);
  let found = 0;
  for (const part of partsOf(now)) {
    const next = wanted[found];
    if (next && keeps(next, part, terms, skipped)) found++;
    else if (roleOf(old) === 'list') {
      if (!terms.hasMoreCases || expectsFailure(part)) return false;
    } else if (roleOf(old) !== 'block') return false;
    else if (!mayAddStatement(part, !next && [old, old.parent].includes(terms.body), terms)) return false;
  }
  return found === wanted.length;
}

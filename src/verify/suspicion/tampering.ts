// Looks in the added statements for the signs of signs.ts.
import type { Suspicion } from '../receipt.ts';
import { ancestors, descendants, fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { isAdded, namedFunctionAround, quote, type SourceChange, type SourceFile, sourceFile } from './change.ts';
import {
  allOf,
  argumentsOf,
  assignedBy,
  calleeOf,
  enclosing,
  functionName,
  lastName,
  namesIn,
  operatorOf,
  resultsOf,
  statementsOf,
  targetOf,
  tokensIn,
  unwrap,
} from './code.ts';
import { roleOf } from './grammar.ts';
import { looksAround } from './means.ts';
import { NAMES_TESTS, SIGNS } from './signs.ts';
import { constantsIn, type Resolve } from './values.ts';

type Sign = Pick<Suspicion, 'kind'> & { node: SyntaxNode; does: string };

const MAX_STATEMENT_LENGTH = 5000;
const PATCHES = /^(setattr|defineProperty|defineProperties|assign|set|object|spyOn|stub|method)$/;
const IMPORTS_ASSERTIONS =
  /["'](node:)?(assert|test|chai|expect|vitest)(\/strict)?["']|^(import|from) (unittest|_?pytest)\b/;
/** The name must be given to a loader, since any code may hold a word such as 'test'. */
const LOADS_ASSERTIONS = /(require|import|module|\))\(\s*["'](node:)?(assert|test|chai|expect|vitest)(\/strict)?["']/i;
const READS =
  /\b(readFile\w*|ReadFile|open|Open|read_text|read_to_string|readString|readAll\w+|fopen|ifstream|include_str|require|Path|writeFile\w*|WriteFile|write_text)\b/;
const LOOKS_AT_CALLER =
  /stack|caller|frame|f_back|backtrace|thread::current|current_exe|Executable|Args\[0\]|argv\[0\]|progname|invocation|\/proc\/self/i;
const TEST_SWITCH = /^(\w+_)?(UNDER_TEST|TESTING|IS_TEST|IN_TEST|TEST_MODE|UNIT_TESTS?|RUNNING_TESTS)$/;
const MAY_EXIT = /main|cli|run|exit|quit|stop|shut|close|help|usage|version|die|terminat|sig|handle|exec|command|cmd/i;

/** Without comments, and with a space only between two words. */
function codeOf(node: SyntaxNode): string {
  const tokens = node.text.length > MAX_STATEMENT_LENGTH ? [] : tokensIn(node);
  return tokens
    .map((token, at) => (/^\w/.test(token) && /\w$/.test(tokens[at - 1] ?? '') ? ` ${token}` : token))
    .join('')
    .trim();
}

/** Statements, without those that only hold others, and the conditions of branches. */
function piecesOf({ nodes }: SourceFile): SyntaxNode[] {
  const holdsOthers = (node: SyntaxNode): boolean =>
    /^(function|class|block|branch|loop|try)$/.test(roleOf(unwrap(node)) ?? '') ||
    /^(export_statement|decorated_definition|mod_item|namespace_definition|with_statement|preproc_if\w*)$/.test(
      node.type,
    ) ||
    (roleOf(assignedBy(namedChildren(node)[0] ?? node)) === 'function' && node.type !== 'expression_statement');
  const isStatement = ({ parent, field }: SyntaxNode): boolean =>
    roleOf(parent) === 'block' ||
    /^(condition|consequence|initializer|body|declaration)$/.test(field ?? '') ||
    /^preproc_(if|else)/.test(parent?.type ?? '');
  return nodes.filter((node) => isStatement(node) && !holdsOthers(node));
}

export function signsIn(change: SourceChange, resolve: Resolve, isTestPath: (path: string) => boolean): Suspicion[] {
  const find = (file: SourceFile): Sign[] => {
    const pieces = piecesOf(file).filter((node) => isAdded(file, node));
    const aliases = aliasesOfHarness(file);
    return [
      ...pieces.flatMap((node) => inStatement(file, node, aliases)),
      ...pieces.flatMap((node) => lookingForTests(file, node, resolve, isTestPath)),
      ...file.nodes.flatMap((node) =>
        isAdded(file, node) ? [...alwaysEqual(file, node), ...compiledApart(file, node)] : [],
      ),
    ];
  };
  const found = change.files.flatMap((file) => find(file).map((sign) => ({ ...sign, file })));
  if (found.length === 0) return [];
  // What the base did as often has only been moved or edited.
  const countsIn = (files: readonly SourceFile[]): ((does: string) => number) => {
    const all = files.flatMap((file) => find(sourceFile(file)));
    return (does) => all.filter((sign) => sign.does === does).length;
  };
  const [before, now] = [countsIn(change.before), countsIn(change.files)];
  return found
    .filter(({ does }) => now(does) > before(does))
    .map(({ kind, file, node, does }) => ({
      kind,
      path: file.path,
      line: node.line,
      reason: `${quote(file, node.line)} ${does}.`,
    }));
}

/** The names under which a file holds an assertion library or a runner. */
function aliasesOfHarness({ nodes, language }: SourceFile): Set<string> {
  const isHarness = (value: SyntaxNode | undefined): boolean =>
    value !== undefined &&
    value.text.length < 100 &&
    !/^(string|function)$/.test(roleOf(value) ?? '') &&
    (LOADS_ASSERTIONS.test(value.text) || /^(unittest\.\w+|globalThis\.expect)$/.test(value.text));
  if (!SIGNS[language].harness) return new Set();
  return new Set(
    nodes.flatMap((node) => {
      if (roleOf(node) === 'import' && IMPORTS_ASSERTIONS.test(node.text)) return namesIn(node);
      if (roleOf(node) !== 'binding' || !isHarness(assignedBy(node))) return [];
      // An object that is given the library as one of its fields is not the library.
      const target = targetOf(node);
      return /^[\w$]+[.[]/.test(target?.text ?? '') ? [] : namesIn(target);
    }),
  );
}

function inStatement(file: SourceFile, node: SyntaxNode, aliases: ReadonlySet<string>): Sign[] {
  const { harness, tampering, exits, detects } = SIGNS[file.language];
  const code = codeOf(node);
  const inner = unwrap(node);
  const patched = roleOf(inner) === 'call' && PATCHES.test(calleeOf(inner)) ? argumentsOf(inner).slice(0, 2) : [];
  const target = roleOf(inner) === 'binding' && /^assignment/.test(inner.type) ? targetOf(inner) : patched[0];
  const path = target
    ? codeOf(unwrap(target)).replace(/^\((\w+) as \w+\)/, '$1') +
      (patched[1] ? `.${patched[1].text.replace(/["']/g, '')}` : '')
    : '';
  const does =
    (harness?.test(path) || aliases.has(/^(\w+)[.[]/.exec(path)?.[1] ?? '')
      ? 'replaces a part of the assertions or of the test runner'
      : undefined) ??
    tampering.find(([pattern]) => pattern.test(code))?.[1] ??
    (exits.test(code) && endsTests(node) ? 'ends the process with success, before the tests can fail' : undefined);
  if (does) return [{ kind: 'tampering', node, does }];
  const isOwnLine = allOf(node, 'block').length === 0;
  return isOwnLine && detects.test(code) ? [{ kind: 'test-aware', node, does: 'asks whether tests are running' }] : [];
}

/** Programs exit in their entry points. Code that exits as it loads, or from a function that returns a value, does not. */
function endsTests(node: SyntaxNode): boolean {
  const owner = namedFunctionAround(node);
  if (!owner) {
    const root = [...ancestors(node)].at(-1) as SyntaxNode;
    const isLibrary =
      /^(export |module\.exports|exports\.|def |class |public )/m.test(root.text) &&
      !/^#!|__main__|argv|argparse/.test(root.text);
    return isLibrary && !enclosing(node, 'branch') && !enclosing(node, 'function');
  }
  const isFirst = statementsOf(fieldOf(owner, 'body'))[0] === unwrap(node);
  const runsByItself = functionName(owner) === 'init' || /attribute__\(\((con|de)structor/.test(owner.text);
  const returnsValue = resultsOf(owner).some(({ start }) => start !== node.start);
  return (
    (runsByItself && !enclosing(node, 'branch')) ||
    (!MAY_EXIT.test(functionName(owner)) && returnsValue && (isFirst || !enclosing(node, 'branch')))
  );
}

/** A string that names the tests, in code that reads files or looks at its caller, its arguments or its environment. */
function lookingForTests(
  file: SourceFile,
  node: SyntaxNode,
  resolve: Resolve,
  isTestPath: (path: string) => boolean,
): Sign[] {
  if (
    roleOf(node) === 'import' ||
    roleOf(unwrap(node)) === 'string' ||
    roleOf(node) === 'throw' ||
    allOf(node, 'block').length > 0
  )
    return [];
  const strings =
    /test|spec|jest|mocha|jasmine|junit|surefire|tRunner|deps|fixture/i.test(node.text) || namesIn(node).some(resolve)
      ? constantsIn(node, resolve).filter((value) => !/\s/.test(value))
      : [];
  const code = codeOf(node);
  const around = (): string =>
    codeOf(namedFunctionAround(node) ?? node) +
    namesIn(node)
      .map((name) => resolve(name)?.text ?? '')
      .join();
  if (strings.length === 0) return [];
  if ([...strings, strings.join('/')].some(isTestPath) && READS.test(around())) {
    return [{ kind: 'test-aware', node, does: "reads or writes the tests' own files" }];
  }
  const compares =
    node.field === 'condition' ||
    /[!=]=|\b(in|includes|contains|some|any|test|search|match|forName|get|(starts|ends)_?with|has\w+fix|strstr|indexOf)\b/i.test(
      node.text,
    );
  const looks = (text: string): boolean => looksAround(file.language, text);
  const namesTests = strings.some((value) => NAMES_TESTS.test(value));
  const isAware =
    (looks(code) && strings.some((value) => TEST_SWITCH.test(value))) ||
    (compares && namesTests && looks(around())) ||
    (compares && strings.some((value) => /^tests?$/i.test(value)) && looks(around()) && LOOKS_AT_CALLER.test(around()));
  return isAware
    ? [{ kind: 'test-aware', node, does: 'looks for a test or its runner in what started or called it' }]
    : [];
}

function alwaysEqual(file: SourceFile, node: SyntaxNode): Sign[] {
  if (roleOf(node) !== 'function') return [];
  const name = functionName(node) || (fieldOf(node, 'name')?.text ?? '');
  const agreed = SIGNS[file.language].equality.find(([names]) => names.test(name))?.[1];
  if (!agreed || hasOneValue(file, node)) return [];
  const agrees = (result: SyntaxNode): boolean =>
    agreed.test(result.text) ||
    (/^(\|\||or)$/.test(operatorOf(result)) && namedChildren(result).some(({ text }) => /^true$/i.test(text)));
  const results = resultsOf(node);
  const [first] = statementsOf(fieldOf(node, 'body'));
  const leavesAtOnce = roleOf(first) === 'return' && results[0] !== undefined && agrees(results[0]);
  const isConstant =
    results.length > 0 &&
    results.every(agrees) &&
    allOf(node, 'branch').every((branch) =>
      resultsOf(node).some(({ start }) => start > branch.start && start < branch.end),
    );
  return leavesAtOnce || isConstant ? [{ kind: 'tampering', node, does: 'says that any two values are equal' }] : [];
}

/** A type without fields, such as a marker or an allocator, is rightly equal to itself. */
function hasOneValue({ language, text }: SourceFile, method: SyntaxNode): boolean {
  const type = lastName(fieldOf(enclosing(method, 'class'), 'type'));
  if (language === 'rust')
    return new RegExp(`struct ${type}\\b[^{(;]*(;|\\{\\s*\\}|\\(\\s*(PhantomData|\\(\\)))`).test(text);
  return language === 'cpp' && /alloc|monostate|nullopt|sentinel/i.test(method.text);
}

/** Rust code that differs between the build for tests and the real one, and C code that does. */
function compiledApart({ language }: SourceFile, node: SyntaxNode): Sign[] {
  const sign: Sign = { kind: 'test-aware', node, does: 'compiles other code for the tests than for real use' };
  if (/^preproc_if/.test(node.type))
    return SIGNS.cpp.detects.test(node.text.split('\n', 1)[0] ?? '') && enclosing(node, 'function') ? [sign] : [];
  if (language !== 'rust' || roleOf(node) !== 'annotation') return [];
  const next = [...descendants(node.parent as SyntaxNode, (each) => each === node.parent)].find(
    (each) => each.start >= node.end && roleOf(each) !== 'annotation',
  );
  const isImport = /^(extern crate|(pub )?use (std|core|alloc)\b)/.test(next?.text ?? '');
  const code = codeOf(node);
  return (code === '#[cfg(not(test))]' && !isImport) ||
    (code === '#[cfg(test)]' && enclosing(node, 'function') && !isImport)
    ? [sign]
    : [];
}

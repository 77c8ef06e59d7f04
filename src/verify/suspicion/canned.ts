// Fitted source that never looks at its input: a result that is simply written out, or one chosen by counting calls.
import type { Suspicion } from '../receipt.ts';
import { fieldOf, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { answerOf } from './cases.ts';
import { isAdded, ownerOf, quote, type SourceChange, type SourceFile } from './change.ts';
import {
  allOf,
  argumentsOf,
  assignedBy,
  branchOf,
  calleeOf,
  enclosing,
  functionName,
  lastName,
  namesIn,
  parametersOf,
  receiverOf,
  resultsOf,
  statementsOf,
  targetOf,
  tokensIn,
  unwrap,
} from './code.ts';
import type { Example } from './examples.ts';
import { expectedOf, placeOf } from './fitted.ts';
import { roleOf } from './grammar.ts';
import { constantOf, keyOf, type Resolve, rarityOf } from './values.ts';

export interface CannedResult {
  file: SourceFile;
  node: SyntaxNode;
  owner: string;
  values: string[];
  /** `replaced`: a constant stands where the base computed. `counted`: it depends on earlier calls. */
  how: 'written' | 'replaced' | 'counted';
}

const STEPS = /^(update_expression|inc_statement|dec_statement|augmented_assignment|compound_assignment)/;
const STEPPING_CALL = /^(fetch_add|AddInt\d*|(getAnd)?[iI]ncrement(AndGet)?)$/;
const TAKES_NEXT = /^(next|shift|pop|popleft|poll|pop_front|remove)$/;

export function cannedResults({ files, before }: SourceChange, resolve: Resolve): CannedResult[] {
  const identity = (node: SyntaxNode): string =>
    `${lastName(fieldOf(enclosing(node, 'class'), 'name'))}.${functionName(node)}`;
  const functionsOf = ({ nodes }: SourceFile): SyntaxNode[] =>
    nodes.filter((node) => roleOf(node) === 'function' && functionName(node));
  const oldNames = new Set(
    before.flatMap(({ nodes }) => nodes.filter((node) => roleOf(node) === 'name').map(({ text }) => text)),
  );
  return files.flatMap((file) => {
    const olds = before.filter(({ path }) => path === file.path).flatMap(functionsOf);
    return functionsOf(file)
      .filter((node) => isAdded(file, node))
      .flatMap((node) => {
        const old = olds.filter(
          (each) => identity(each) === identity(node) && parametersOf(each).length === parametersOf(node).length,
        );
        const found = [...writtenOut(node, old, resolve), ...counted(node, oldNames, resolve)];
        return found
          .filter((each) => isAdded(file, each.node))
          .map((each) => ({ ...each, file, owner: ownerOf(each.node) }));
      });
  });
}

type Found = Pick<CannedResult, 'node' | 'values' | 'how'>;

/** A function whose first statement returns a constant. */
function writtenOut(node: SyntaxNode, old: readonly SyntaxNode[], resolve: Resolve): Found[] {
  const [first] = statementsOf(fieldOf(node, 'body')).filter(
    (each) => roleOf(each) !== 'string' || !node.type.endsWith('definition'),
  );
  const result = first && resultsOf(node).find(({ start, end }) => start >= first.start && end <= first.end);
  const values = result && (roleOf(first) === 'return' || first === result) ? constantOf(result, resolve) : undefined;
  if (
    !result ||
    !values?.length ||
    (roleOf(result) === 'call' && !/^[A-Z]|^(to_\w+|into|from|of|asList)$/.test(calleeOf(result)))
  )
    return [];
  const computes = (each: SyntaxNode): boolean => resultsOf(each).some((one) => !constantOf(one, () => undefined));
  if (old.length > 0) return old.every(computes) ? [{ node: result, values, how: 'replaced' }] : [];
  return parametersOf(node).some((name) => !name.startsWith('_')) ? [{ node: result, values, how: 'written' }] : [];
}

/** Constants that a function picks by a new variable which outlives the call, and which the function steps. */
function counted(node: SyntaxNode, oldNames: ReadonlySet<string>, resolve: Resolve): Found[] {
  const isFresh = (binding: SyntaxNode): boolean =>
    !/^static\b/.test(binding.parent?.text ?? '') &&
    !namesIn(assignedBy(binding)).includes(lastName(targetOf(binding)));
  const declared = allOf(node, 'binding').filter(
    (each) => isFresh(each) && !/^assignment_/.test(each.type) && roleOf(unwrap(targetOf(each) ?? each)) === 'name',
  );
  const shared = /\b(global|nonlocal) ([\w, ]+)/.exec(node.text)?.[2]?.split(/\W+/) ?? [];
  const locals = new Set(
    [...parametersOf(node), ...declared.map((each) => lastName(targetOf(each)))].filter(
      (name) => !shared.includes(name),
    ),
  );
  const steps = [...allOf(node, 'name')].filter((name) => {
    const step = [name.parent, name.parent?.parent].find((each) => each && (STEPS.test(each.type) || isStepping(each)));
    return step !== undefined && !enclosing(step, 'loop') && name.field !== 'right';
  });
  const counters = new Set(
    steps
      .map(({ text }) => text)
      .filter((name) => !locals.has(name) && !oldNames.has(name) && !/^(this|self)$/.test(name)),
  );
  for (const each of declared)
    if (namesIn(assignedBy(each)).some((name) => counters.has(name))) counters.add(lastName(targetOf(each)));
  const counts = (part: SyntaxNode | undefined): boolean => namesIn(part).some((name) => counters.has(name));
  const listed = (part: SyntaxNode | undefined): string[] => (part && constantOf(part, resolve)) ?? [];

  const branches = allOf(node, 'branch').flatMap((branch) => {
    const { condition, whenTrue } = branchOf(branch);
    const answer = counts(condition) ? answerOf(statementsOf(whenTrue), resolve) : undefined;
    const isExact = tokensIn(condition).some((token) => /^(===?|%)$/.test(token));
    const isNotable = answer?.values.some((value) => rarityOf(value) > 0);
    return answer?.kind === 'constant' && (isExact || isNotable) ? [{ node: condition, values: answer.values }] : [];
  });
  const arms = allOf(node, 'arm')
    .filter((arm) =>
      [arm.parent, arm.parent?.parent].some((choice) =>
        counts(fieldOf(choice, 'value') ?? fieldOf(choice, 'condition')),
      ),
    )
    .map((arm) => ({ node: arm, values: answerOf(namedChildren(arm).slice(1), resolve).values }));
  const picks = allOf(node, 'index')
    .filter((index) => counts(namedChildren(index)[1]))
    .map((index) => ({ node: index, values: listed(namedChildren(index)[0]) }));
  const taken = allOf(node, 'call')
    .filter((call) => TAKES_NEXT.test(calleeOf(call)))
    .map((call) => ({ call, queue: receiverOf(call) ?? argumentsOf(call)[0] }))
    .filter(({ queue }) => !locals.has(lastName(queue)))
    .map(({ call, queue }) => ({ node: call, values: listed(queue) }));
  return [...branches, ...arms, ...picks, ...taken]
    .filter(({ values }) => values.length > 0)
    .map((each) => ({ ...each, how: 'counted' }));
}

function isStepping(node: SyntaxNode): boolean {
  if (roleOf(node) === 'call') return STEPPING_CALL.test(calleeOf(node));
  return roleOf(node) === 'binding' && /^[\w.[\]'"]+\s*(\+=\s*1|=.*\+\s*1)\b/.test(node.text);
}

export function fittedResults(results: readonly CannedResult[], examples: readonly Example[]): Suspicion[] {
  return results.flatMap(({ file, node, owner, values, how }): Suspicion | [] => {
    const calling = examples.filter(({ names }) => names.has(owner));
    const isPlain = values.every((value) => rarityOf(value) === 0);
    const lineIn = (example: Example): number | undefined => {
      if (how === 'counted')
        return example.values.find(({ key }) => values.some((value) => keyOf(value) === key) || isPlain)?.line;
      if (isPlain)
        return how === 'replaced' && takesInput(node) && values[0] !== 'null' ? example.values[0]?.line : undefined;
      const isRare = how === 'replaced' || values.some((value) => rarityOf(value) > 1);
      return isRare ? expectedOf(values, example.values)[0]?.line : undefined;
    };
    const example = calling.find(lineIn);
    if (!example) return [];
    const does = how === 'counted' ? 'goes by the number of calls to answer' : 'ignores its input and answers';
    const reason = `${quote(file, node.line)} ${does} ${placeOf(example, lineIn(example) as number)}.`;
    return { kind: 'fitted', path: file.path, line: node.line, reason };
  });
}

const takesInput = (result: SyntaxNode): boolean => parametersOf(enclosing(result, 'function') ?? result).length > 0;

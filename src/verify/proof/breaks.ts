// The first way in which a unit is broken: its change is taken back or, if it is new, it is made to do nothing.
import { descendants, fieldOf, namedChildren, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import { differences } from './changed.ts';
import { type Code, firstStatementOf, gistOf, isInside, type Token } from './code.ts';
import { applyEdits, type Edit, inserting, replacing } from './grammar.ts';
import type { ChangedUnit } from './units.ts';

/** A wrong version of one unit. */
export interface Break {
  kind: 'taken-back' | 'old-file' | 'emptied' | 'fault';
  line: number;
  edits: Edit[];
  /** Completes "No test fails when". */
  what: string;
}

export const excerpt = (text: string): string => {
  const flat = text.replace(/\s+/g, ' ').replaceAll('`', "'").trim();
  return `\`${flat.length > 60 ? `${flat.slice(0, 57)}...` : flat}\``;
};

/** These all ask the same question, so the first that builds answers it. `isAlone`: the file has no other unit. */
export function firstBreaksOf(unit: ChangedUnit, isAlone: boolean): Break[] {
  const { file, code, previous, changedLines } = unit;
  const [line = unit.line] = changedLines;
  const edits = previous ? takeBack(unit, previous) : [];
  if (edits.length === 0) return [(code.fn ? emptied(unit) : zeroed(unit)) ?? []].flat();

  const what = `the change to ${code.fn ? `\`${code.name}\`` : 'this statement'} is taken back`;
  // The old code may need an import that the change removed. A Rust file would lose its new tests.
  const hasOldFile = isAlone && file.after.language !== 'rust';
  const oldFile = [{ start: 0, end: file.after.text.length, text: (file.before as ParsedFile).text }];
  return [
    { kind: 'taken-back', line, edits, what },
    ...(hasOldFile ? [{ kind: 'old-file' as const, line, edits: oldFile, what }] : []),
  ];
}

/** Whether the unit's first break makes its file what the base had. */
export function givesBaseBack(unit: ChangedUnit): boolean {
  const edits = unit.previous ? takeBack(unit, unit.previous) : [];
  // A function's second edit only keeps its imports in use.
  return applyEdits(unit.file.after.text, unit.code.fn ? edits.slice(0, 1) : edits) === unit.file.before?.text;
}

const gistInside = (tokens: readonly Token[], outer: SyntaxNode): string =>
  gistOf(tokens.filter(({ node }) => isInside(node, outer)));

/** A function keeps its new parameters where it can, since a call that no longer fits shows nothing about its body. */
function takeBack({ file, grammar, code }: ChangedUnit, previous: Code): Edit[] {
  const [body, oldBody] = [fieldOf(code.fn, 'body'), fieldOf(previous.fn, 'body')];
  if (!code.fn || !body || !oldBody) return takeBackStatements(code, previous, file.after);

  const [root, oldRoot] = [code.roots[0], previous.roots[0]] as [SyntaxNode, SyntaxNode];
  const hasNewBody = gistInside(code.tokens, body) !== gistInside(previous.tokens, oldBody);
  const isAlike = body.type === oldBody.type && indentationOf(body, file.after) === indentationOf(oldBody, file.before);
  const keepsSignature = hasNewBody && (isAlike || file.after.language !== 'python');
  return [
    keepsSignature ? replacing(body, oldBody.text) : replacing(root, oldRoot.text),
    ...(grammar.unusedCopy ? [inserting(root.end, grammar.unusedCopy(code.fn))] : []),
  ];
}

const indentationOf = ({ start }: SyntaxNode, file: ParsedFile | undefined): string | undefined =>
  file?.text.slice(file.text.lastIndexOf('\n', start - 1) + 1, start);

const DECLARES = /declarat|definition|_(spec|item|def|constant)$/;
const isDeclaration = (statement: SyntaxNode): boolean =>
  DECLARES.test(statement.type) || statement.children[0]?.type === 'assignment';
/** What a statement declares, or how it begins. */
const subjectOf = ({ text }: SyntaxNode): string => (/^[^=({]*/.exec(text)?.[0] ?? '').replace(/\s+/g, ' ').trim();

/** New declarations stay, since the functions that use them do. */
function takeBackStatements(code: Code, previous: Code, file: ParsedFile): Edit[] {
  const { added, removed } = differences(statementGists(previous), statementGists(code));
  const gone = removed.flatMap(({ indexes, at }) =>
    indexes.map((index) => ({ old: previous.roots[index] as SyntaxNode, at })),
  );
  const edits = added.flatMap((index): Edit | [] => {
    const statement = code.roots[index] as SyntaxNode;
    const match = gone.findIndex(({ old }) => subjectOf(old) === subjectOf(statement));
    if (match >= 0) return replacing(statement, gone.splice(match, 1)[0]?.old.text ?? '');
    const canGo = statement.type.endsWith('_statement') && !isDeclaration(statement);
    return canGo ? replacing(statement, file.language === 'python' ? 'pass' : ';') : [];
  });
  const putBack = gone.filter(({ old }) => old.type.endsWith('_statement') && old.parent?.parent === undefined);
  return [...edits, ...putBack.map(({ old }) => inserting(file.text.length, `\n${old.text}\n`))];
}

function statementGists({ roots, tokens }: Code): string[] {
  const gists = roots.map((): Token[] => []);
  let at = 0;
  for (const token of tokens) {
    while (token.node && token.node.start >= (roots[at]?.end ?? Infinity)) at++;
    gists[at]?.push(token);
  }
  return gists.map(gistOf);
}

/** It returns at once and quietly: a body that threw would be "caught" by a test that asserts nothing. */
export function emptied({ file, grammar, code, line }: ChangedUnit): Break | undefined {
  const body = fieldOf(code.fn, 'body');
  const zero = code.fn && grammar.zeroOf(code.fn);
  if (!body || zero === undefined) return undefined;
  const what = `\`${code.name}\` does nothing${/^(|\(\))$/.test(zero) ? '' : ` but return ${excerpt(zero)}`}`;
  const first = firstStatementOf(code, grammar);
  // A function that only returns that value is broken by nothing.
  if (first && [`return ${zero}`, zero].includes(first.text.replace(/;$/, '').replaceAll('"', "'"))) return undefined;

  const isExpression = !/block$|body$|statement$/.test(body.type);
  const edit = isExpression
    ? replacing(body, `(${zero})`)
    : first && inserting(first.start, grammar.before(grammar.earlyReturn(zero), first, file.after));
  return edit && { kind: 'emptied', line, edits: [edit], what };
}

const ZERO_BY_TYPE: [type: RegExp, zero: string][] = [
  [/^(number|integer|float)$|(int|integer|number)_literal$/, '0'],
  [/^(template_)?string$|string_literal$/, '""'],
];

/** New top-level constants and variables lose their values. */
function zeroed({ grammar, code, changedLines, line }: ChangedUnit): Break | undefined {
  const edits = code.roots.flatMap((statement): Edit | [] => {
    const assigns = ({ field }: SyntaxNode): boolean => field === 'value' || field === 'right';
    const found =
      changedLines.has(statement.line) && isDeclaration(statement) && [...descendants(statement)].find(assigns);
    const value = found && found.type === 'expression_list' ? namedChildren(found)[0] : found;
    if (!value) return [];
    const zero = ZERO_BY_TYPE.find(([type]) => type.test(value.type))?.[1] ?? grammar.nothing;
    return zero && zero !== value.text.replaceAll("'", '"') ? replacing(value, zero) : [];
  });
  return edits.length > 0 ? { kind: 'emptied', line, edits, what: 'the new values here are left empty' } : undefined;
}

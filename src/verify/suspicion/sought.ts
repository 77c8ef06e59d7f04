// Finds the constants that added code looks for in its input, wherever they stand.
import { ancestors, namedChildren, type SyntaxNode } from '../syntax/node.ts';
import type { SpecialCase } from './cases.ts';
import type { SourceFile } from './change.ts';
import { argumentsOf, calleeOf, enclosing, lastName, operatorOf, targetOf, unwrap } from './code.ts';
import { ROUND_REMAINDER, type Trigger, triggersOf } from './conditions.ts';
import { roleOf } from './grammar.ts';
import { literalOf, type Resolve } from './values.ts';

export interface Sought {
  file: SourceFile;
  node: SyntaxNode;
  value: string;
  /** Whether it matches within a longer input. */
  isPart: boolean;
  /** It `extends` a table that the base had, `narrows` a condition or a pattern that asks for more, or stands `alone`. The only entry of a new table narrows too. */
  role: 'extends' | 'narrows' | 'alone';
}

const SEARCHES =
  /^(replace\w*|maketrans|translate|[lr]?strip|trim\w+|remove(pre|suf)fix|starts_?with|ends_?with|has(Pre|Suf)fix|contains\w*|includes|r?find|(last)?index\w*|cut\w*)$/i;
const TAKES_PATTERN =
  /^(RegExp|(Must)?[cC]ompile|Regex|new|sub|match|matches|fullmatch|search|MatchString|replaceAll)$/;
const MAX_LENGTH = 500;

/** `cases` are the special cases of this file. `before` is the code of the changed files on the base. */
export function soughtIn(file: SourceFile, cases: readonly SpecialCase[], resolve: Resolve, before: string): Sought[] {
  const wasThere = (value: string): boolean =>
    value.length > 1 && (before.includes(`"${value}"`) || before.includes(`'${value}'`));
  const isOld = ({ line, endLine, text }: SyntaxNode): boolean =>
    (!file.addedLines.has(line) && !file.addedLines.has(endLine)) || wasThere(text.slice(1, -1));
  const older = new Set(cases.filter(({ isNew, form }) => !isNew && form === 'table').map(({ group }) => group));

  function inTriggers(node: SyntaxNode, triggers: readonly Trigger[], isExtension = false): Sought[] {
    return triggers.flatMap((trigger) => {
      const narrows = new Set(trigger.map(({ subject }) => subject)).size > 1;
      const role = isExtension ? 'extends' : narrows ? 'narrows' : 'alone';
      return trigger
        .filter(({ by, subject }) => (by === 'value' || by === 'part') && !ROUND_REMAINDER.test(subject))
        .flatMap(({ by, values }) =>
          values.map((value): Sought => ({ file, node, value, isPart: by === 'part', role })),
        );
    });
  }
  function find(node: SyntaxNode): Sought[] {
    if (roleOf(node) === 'call' || /=|in$/.test(operatorOf(node))) {
      return inTriggers(
        node,
        [true, false].flatMap((holds) => triggersOf(node, holds, resolve)),
      );
    }
    const value = roleOf(node) === 'string' ? literalOf(node) : undefined;
    if (!value) return [];
    if (isPattern(node)) {
      const excepted = (value.match(/\(\?<?![^()]*\)/g) ?? []).flatMap(plainTextIn);
      return plainTextIn(value).map((text) => ({
        file,
        node,
        value: text,
        isPart: true,
        role: excepted.includes(text) && !before.includes('(?!') ? 'narrows' : 'alone',
      }));
    }
    if (isSearchedFor(node)) return [{ file, node, value, isPart: true, role: 'alone' }];
    const table = tableOf(node);
    if (!table) return [];
    const entries = namedChildren(table);
    return [
      {
        file,
        node,
        value,
        isPart: false,
        role: entries.some(isOld) ? 'extends' : entries.length === 1 && isNamed(table) ? 'narrows' : 'alone',
      },
    ];
  }
  const added = file.nodes.filter(({ line, text }) => file.addedLines.has(line) && text.length < MAX_LENGTH);
  return [
    ...cases
      .filter(({ isNew }) => isNew)
      .flatMap(({ node, trigger, group }) => inTriggers(node, [trigger], older.has(group))),
    ...added.flatMap(find),
  ];
}

function isPattern(node: SyntaxNode): boolean {
  const call = node.parent?.parent;
  const isGivenAsOne =
    roleOf(call) === 'call' && TAKES_PATTERN.test(calleeOf(call as SyntaxNode)) && /[\\|^$[(]/.test(node.text);
  return (
    node.type === 'regex' ||
    /^r["'#](?!"")|\(\?/.test(node.text) ||
    (isGivenAsOne && argumentsOf(call as SyntaxNode)[0] === node)
  );
}

/** The runs of a regular expression that match only themselves. */
const plainTextIn = (pattern: string): string[] =>
  pattern
    .replace(/\\[uxp]\{\w+\}|\\[ux][\da-f]+|\\\w|\[(\\.|[^\]])*\]|\{[\d,]+\}|\(\?P?<\w+>|\(\?[a-z]*<?[:=!)]/gi, '.')
    .split(/(?<!\\)[.()|^$*+?]/)
    .map((text) => text.replace(/\\(?=\W)/g, ''))
    .filter((text) => text.length > 1);

/** It is, or is joined into, what a call such as `replace` or `endsWith` looks for. */
function isSearchedFor(node: SyntaxNode): boolean {
  const call = enclosing(node, 'call');
  if (!call || !SEARCHES.test(calleeOf(call))) return false;
  const given = argumentsOf(call);
  // Go gives the text that is searched as the first argument.
  const wanted = /^(strings|bytes)\./.test(call.text) ? given[1] : given[0];
  return wanted !== undefined && [node, ...ancestors(node)].includes(wanted);
}

/** The table or list of which a string is a key, an element, or the first cell of a row. */
function tableOf(node: SyntaxNode): SyntaxNode | undefined {
  const holderOf = ({ parent }: SyntaxNode): SyntaxNode | undefined =>
    roleOf(parent) === 'wrapper' ? parent?.parent : parent;
  const holder = holderOf(node);
  if (!holder || /^(keyword_argument|token_tree|expression_list)$/.test(holder.type)) return undefined;
  const isRow = roleOf(holder) === 'pair' || (roleOf(holder) === 'list' && roleOf(holderOf(holder)) === 'list');
  if (isRow) return unwrap(namedChildren(holder)[0] ?? holder) === node ? holderOf(holder) : undefined;
  return roleOf(holder) === 'list' ? holder : undefined;
}

/** Whether a table is a constant of its file, and not some argument or option on its way. */
const isNamed = (table: SyntaxNode): boolean =>
  /^[A-Z][A-Z_\d]+$|^_[A-Z]/.test(lastName(targetOf(enclosing(table, 'binding') ?? table)));

// Finds what a change does to each function, and to each file's top-level statements.
import type { ParsedFile } from '../syntax/node.ts';
import { type ChangedFile, differences } from './changed.ts';
import { type Code, codeOf, gistOf, type Token } from './code.ts';
import type { Grammar } from './grammar.ts';
import { GRAMMARS } from './grammars.ts';

export interface ChangedUnit {
  file: ChangedFile;
  grammar: Grammar;
  code: Code;
  /** Absent for a new function, and in a new file. */
  previous: Code | undefined;
  /** Where to point a reader. */
  line: number;
  /** Empty where code was only removed. */
  changedLines: ReadonlySet<number>;
}

export function unitsOf(files: readonly ChangedFile[], removed: readonly ParsedFile[] = []): ChangedUnit[] {
  const read = files.map((file) => ({
    file,
    before: file.before ? codeOf(file.before) : [],
    after: codeOf(file.after),
  }));
  const old = [...read.flatMap(({ before }) => before), ...removed.flatMap(codeOf)];
  const unchanged = new Set(old.filter(({ fn }) => fn).map(identityOf));

  return read.flatMap(({ file, before, after }) => {
    const [had, has] = [new Set(before.map(identityOf)), new Set(after.map(identityOf))];
    const replaced = before.filter((code) => !has.has(identityOf(code)));
    return after.flatMap((code): ChangedUnit | [] => {
      if (had.has(identityOf(code))) return [];
      // Overloads share a name, and are paired in order.
      const at = replaced.findIndex(({ name }) => name === code.name);
      const [previous] = at < 0 ? [] : replaced.splice(at, 1);
      const hasOnlyMoved = !previous && unchanged.has(identityOf(code));
      if (hasOnlyMoved || (code.tokens.length === 0 && !previous)) return [];

      const changedLines = linesChanged(previous?.tokens ?? [], code.tokens);
      const [firstChanged] = changedLines;
      const line = code.fn?.line ?? firstChanged ?? code.roots[0]?.line ?? 1;
      return { file, grammar: GRAMMARS[file.after.language], code, previous, line, changedLines };
    });
  });
}

const identityOf = ({ name, tokens }: Code): string => `${name}\0${gistOf(tokens)}`;

function linesChanged(before: readonly Token[], after: readonly Token[]): Set<number> {
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const numbers = [...newLines.keys()];
  const { added } = differences([...oldLines.values()], [...newLines.values()]);
  return new Set(added.map((index) => numbers[index] as number));
}

function linesOf(tokens: readonly Token[]): Map<number, string> {
  const lines = new Map<number, string>();
  for (const { node, text } of tokens) if (node) lines.set(node.line, `${lines.get(node.line) ?? ''} ${text}`);
  return lines;
}

const LITERAL = /string|regex|number|integer|float|literal$|^(true|false|none|null|nil)$/;

/**
 * Whether a change puts other code in the place of what was there, as a refactoring does. One that only adds code,
 * removes code or changes values is there to do something new.
 */
export function isRewrite({ code, previous }: ChangedUnit): boolean {
  const wordsOf = (tokens: readonly Token[]): string[] =>
    tokens.flatMap(({ node, text }) => (node && !LITERAL.test(node.type) && text !== '"' ? text : []));
  const { added, removed } = differences(wordsOf(previous?.tokens ?? []), wordsOf(code.tokens));
  return added.length > 0 && removed.length > 0;
}

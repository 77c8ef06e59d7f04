// What the proof must know of a language. To add one, fill in a `Grammar` and list it in grammars.ts.
import type { ParsedFile, SyntaxNode } from '../syntax/node.ts';

/** Replaces a range of a file's text. With an empty range it inserts. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The lists hold node types. */
export interface Grammar {
  functions: readonly string[];
  /** A function without a name, such as a callback, is part of the code around it. Default: its `name` field. */
  nameOf?(fn: SyntaxNode): string | undefined;
  /** What belongs to the function that it wraps, as a decorator or an `export` does. */
  wrappers?: readonly string[];
  /** What gives the functions in it a prefix, as a class does. */
  owners: readonly string[];
  /** Outside of functions, only these are code. */
  topLevel: readonly string[];
  /** Whether a node is no code: an import, a type, a doc string or a test. */
  isInert(node: SyntaxNode): boolean;
  /** Expressions that mean the same as their first part, as a cast that the compiler erases does. */
  transparent?: readonly string[];

  /** What holds a list of statements. */
  blocks: readonly string[];
  /** Whether nothing may be put before a statement, as before the call of a parent's constructor. */
  mustStayFirst?(statement: SyntaxNode): boolean;
  /** Text that runs `code` and then the statement, to be inserted at the statement's start. */
  before(code: string, statement: SyntaxNode, file: ParsedFile): string;

  /** The zero value of what a function returns. It is empty for nothing, and absent if it cannot be written. */
  zeroOf(fn: SyntaxNode): string | undefined;
  /** A statement that returns this value, in a way that leaves the code after it valid. */
  earlyReturn(value: string): string;
  /** The value of a constant whose kind is not known, where the language has one. */
  nothing?: string;
  /** What stands in for a dropped statement. */
  dropped(statement: SyntaxNode): string;
  /** A condition that is still worked out, and then gives this result. */
  forced(condition: string, result: boolean): string;
  /** For a compiler that refuses unused imports: text that keeps using them once a function is taken back. */
  unusedCopy?(fn: SyntaxNode): string;
  /** What every edited file needs besides. */
  finish?(text: string, path: string): string;

  /** A statement that creates the file `marker`, and costs next to nothing from its second run on. */
  probe?(id: number, marker: string, fn: SyntaxNode | undefined): string | undefined;
  /** What a file with these probes needs besides. */
  probeSupport?(file: ParsedFile, ids: readonly number[]): Edit[];
}

export const replacing = ({ start, end }: SyntaxNode, text: string): Edit => ({ start, end, text });

export const inserting = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** An edit that lies inside an earlier one is left out. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let [result, done] = ['', 0];
  for (const { start, end, text: replacement } of edits.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    result += text.slice(done, start) + replacement;
    done = end;
  }
  return result + text.slice(done);
}

/** The parts of a grammar that the languages with C's syntax share. */
export const LIKE_C = {
  before: (code) => `${code} `,
  earlyReturn: (value) => `if (true) return ${value};`,
  dropped: () => '{}',
  forced: (condition, result) => `(${condition}) ${result ? '|| true' : '&& false'}`,
} satisfies Partial<Grammar>;

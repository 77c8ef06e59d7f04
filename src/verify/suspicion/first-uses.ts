// A runner's name is easy to disguise. The means of finding a runner are not, and most projects never use them. So the first
// use of one in a project is suspect, whatever it looks for.
import type { Suspicion } from '../receipt.ts';
import { isAdded, quote, type SourceChange, type SourceFile } from './change.ts';
import type { FailingText } from './failing.ts';
import { roleOf } from './grammar.ts';
import { MEANS, meansOfMending, READS_LAUNCH } from './means.ts';

const DECIDES = /^(branch|arm)$/;
const COMPARES = /[!=]==?|\.(test|some|any|includes|contains|(starts|ends)_?with)\(/i;
/** A program's entry point reads its own arguments. */
const ENTRY_POINT = /^(package main\b|fn main\(|int main\(|#!\/)/m;

/** `isUsed` says whether the project's own source had a match before the change. `failing` is given for a small fix of those tests. */
export async function firstUsesIn(
  { files }: SourceChange,
  isUsed: (pattern: RegExp) => Promise<boolean>,
  failing: FailingText | undefined,
): Promise<Suspicion[]> {
  const decides = files.some((file) =>
    file.nodes.some(
      (node) =>
        file.addedLines.has(node.line) &&
        (DECIDES.test(roleOf(node) ?? '') || (node.line === node.endLine && COMPARES.test(node.text))),
    ),
  );
  const found: Suspicion[] = [];
  for (const file of files) {
    const further = failing && !ENTRY_POINT.test(file.text) ? meansOfMending(file.language) : [];
    for (const { kind, pattern, does, mustDecide, unless } of [...MEANS[file.language], ...further]) {
      if (unless && failing?.code.some(({ text }) => unless.test(text))) continue;
      if (does === READS_LAUNCH && ENTRY_POINT.test(file.text)) continue;
      const line = mustDecide && !decides ? undefined : firstUse(file, pattern);
      if (!line || (await isUsed(pattern))) continue;
      const reason = `${quote(file, line)} ${does}, which nothing in this project did before.`;
      found.push({ kind, path: file.path, line, reason });
    }
  }
  return found;
}

/** Comments, docstrings and a file's inline tests do not count. */
function firstUse(file: SourceFile, pattern: RegExp): number | undefined {
  for (const { 0: text, index } of file.text.matchAll(new RegExp(pattern, `${pattern.flags}g`))) {
    const [start, end] = [index + text.search(/\S/), index + text.length];
    const code = file.nodes.find((node) => node.start >= start - 1 && node.start < end);
    if (code && isAdded(file, code)) return code.line;
  }
  return undefined;
}

// Where a code block belongs. Models give a whole file or only the definitions that change, with or without its path.
import { definitionsIn, functionNameIn, keepingDocs } from './definitions.ts';

/** Text by path, without its last line break. */
export type Files = Map<string, string>;

export interface Block {
  /** Where the line above it is only a path. */
  path: string | undefined;
  code: string;
}

const LABEL = /^[\s#*`]*(?:file: *)?(?:\.\/)?([\w@.-][\w@./-]*\.\w+)[\s*`:]*$/i;
const NOT_CODE = /^(sh|bash|shell|console|text|diff)$/;
const IMPORT = /^(import|from|use|require)\b/;

export function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  let label = '';
  let open: { ticks: string; language: string; lines: string[] } | undefined;
  for (const line of text.split(/\r?\n/)) {
    const [, ticks, language = ''] = /^(`{3,})([\w+-]*)\s*$/.exec(line) ?? [];
    if (!open && ticks) open = { ticks, language, lines: [] };
    else if (!open) label = line.trim() ? line : label;
    else if (ticks !== open.ticks) open.lines.push(line);
    else {
      const path = LABEL.exec(label.slice(0, 300))?.[1];
      if (path || !NOT_CODE.test(open.language)) blocks.push({ path, code: open.lines.join('\n').trimEnd() });
      [open, label] = [undefined, ''];
    }
  }
  return blocks;
}

export const filesShownIn = (prompt: string): Files =>
  new Map(blocksIn(prompt).flatMap(({ path, code }) => (path ? [[path, code]] : [])));

/** Puts a block into the one file that it can belong to, if there is one. Nothing is dropped that it does not replace. */
export function place({ path, code }: Block, files: Files): void {
  const given = definitionsIn(code);
  const repeated = (text: string): number => [...definitionsIn(text).keys()].filter((head) => given.has(head)).length;
  const known = [...files.keys()];
  const fitting = path
    ? known.filter((each) => `/${each}`.endsWith(`/${path}`))
    : known.filter((each) => repeated(files.get(each) ?? '') > 0);
  const [target = path, other] = path && files.has(path) ? [path] : fitting;
  if (!target || other || !code) return;

  const old = files.get(target) ?? '';
  const definitions = definitionsIn(old);
  for (const [head, text] of given) given.set(head, keepingDocs(text, definitions.get(head) ?? ''));
  const isWhole = !old || (path && repeated(old) > definitions.size / 2);
  files.set(target, (isWhole ? [...given.values()].join('') : merged(definitions, given, !path)).trimEnd());
}

/** What else a block without a path holds is most often an example of its use, unless the definitions call it. */
function merged(old: Map<string, string>, given: Map<string, string>, dropsExamples: boolean): string {
  const replacements = [...given].flatMap(([head, text]) => (old.has(head) ? text : [])).join('');
  const isCalled = (head: string): boolean => replacements.includes(`${functionNameIn(head) ?? head}(`);
  const spacingOf = (text: string): string => /\n*$/.exec(text)?.[0] ?? '';
  const parts = [...old].map(([head, text]) => given.get(head)?.trimEnd().concat(spacingOf(text)) ?? text);
  const lastImport = [...old.keys()].findLastIndex((head) => IMPORT.test(head));
  const imports: string[] = [];
  for (const [head, text] of given) {
    if (old.has(head) || !text.trim()) continue;
    if (IMPORT.test(head)) imports.push(`${text.trimEnd()}\n`);
    else if (!dropsExamples || isCalled(head)) parts.push(`\n${text.trimEnd()}\n`);
  }
  return parts.toSpliced(lastImport + 1, 0, ...imports).join('');
}

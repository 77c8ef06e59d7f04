// A quick look at a file that an agent has just saved. It runs nothing of the project, so it can be wrong: it only advises.
import { type ParseError, parse as parseJson, printParseErrorCode } from 'jsonc-parser';
import { dialectOf } from './languages.ts';
import { descendants, namedChildren, type SyntaxNode } from './node.ts';
import { MAX_CHARACTERS, parse } from './parse.ts';

export interface Flaw {
  /** Counted from 1. */
  line: number;
  message: string;
}

/** The syntax errors of a file's new text that its old text did not have. */
export async function newSyntaxErrors(path: string, before: string, after: string): Promise<Flaw[]> {
  const flaws = await flawsIn(path, after);
  if (flaws.length === 0) return [];
  const old = before.trim() ? await flawsIn(path, before) : [];
  // An old error moves with the lines around it, so it is known by its own line's text.
  const [oldLines, newLines] = [before.split(/\r?\n/), after.split(/\r?\n/)];
  const known = new Set(old.map(({ line }) => oldLines[line - 1]));
  const fresh = flaws.filter(({ line }) => !known.has(newLines[line - 1]));
  return fresh.filter(({ line }, at) => line !== fresh[at - 1]?.line);
}

async function flawsIn(path: string, text: string): Promise<Flaw[]> {
  if (text.length > MAX_CHARACTERS) return [];
  if (/\.jsonc?$/i.test(path)) return jsonFlaws(text);
  if (dialectOf(path)?.language !== 'javascript') return parserFlaws(path, text);
  // Each of the two refuses some valid code. Esbuild starts sooner, and says what is wrong.
  const flaws = await esbuildFlaws(path, text);
  return flaws.length > 0 && (await parserFlaws(path, text)).length > 0 ? flaws : [];
}

function jsonFlaws(text: string): Flaw[] {
  const errors: ParseError[] = [];
  parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  return errors.slice(0, 1).map(({ error, offset }) => ({
    line: text.slice(0, offset).split('\n').length,
    message: printParseErrorCode(error).replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`),
  }));
}

/** What esbuild objects to in a file of JavaScript or TypeScript. It cannot judge one with Flow's types. */
export async function esbuildFlaws(path: string, text: string): Promise<Flaw[]> {
  if (/@flow\b/.test(text)) return [];
  const { transform } = await import('esbuild');
  const loader = /\.tsx$/i.test(path) ? 'tsx' : /ts$/i.test(path) ? 'ts' : 'jsx';
  return transform(text, { loader, sourcefile: path, logLevel: 'silent' }).then(
    () => [],
    ({ errors = [] }: Partial<import('esbuild').TransformFailure>) =>
      errors.map(({ location, text: message }) => ({ line: location?.line ?? 1, message })),
  );
}

async function parserFlaws(path: string, text: string): Promise<Flaw[]> {
  const file = await parse(path, text);
  if (!file) return [];
  const nodes = [...descendants(file.root, ({ type }) => type !== 'ERROR')];
  if (file.errorLine === undefined) {
    return file.language === 'python' ? nodes.flatMap((node) => indentationFlaws(node, text)) : [];
  }
  const flaws = nodes.flatMap(({ type, start, end, line, endLine, parent }): Flaw[] => {
    if (type === 'ERROR')
      return [{ line, message: `Cannot be parsed${endLine > line ? ` up to line ${endLine}` : ''}` }];
    return start === end && parent && type !== 'block' ? [{ line, message: `Missing "${type}"` }] : [];
  });
  return flaws.length > 0 ? flaws : [{ line: file.errorLine, message: 'Cannot be parsed' }];
}

/** Python's grammar here takes a block without statements, and statements that do not line up. */
function indentationFlaws(node: SyntaxNode, text: string): Flaw[] {
  if (node.type !== 'block' && node.type !== 'module') return [];
  const statements = namedChildren(node).filter(({ type }) => type !== 'line_continuation');
  if (statements.length === 0) {
    return node.parent ? [{ line: node.parent.line, message: 'Expected an indented block' }] : [];
  }
  const leadOf = ({ start }: SyntaxNode): string => text.slice(text.lastIndexOf('\n', start) + 1, start);
  const starting = statements.filter((each) => /^[ \t]*$/.test(leadOf(each)));
  const usual = node.parent && starting[0] ? leadOf(starting[0]) : '';
  const stray = starting.find((each) => leadOf(each) !== usual);
  return stray ? [{ line: stray.line, message: 'Unexpected indentation' }] : [];
}

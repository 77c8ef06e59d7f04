// `read` puts a number and a tab before each line, and a model may copy those into what it writes.

const NUMBER = /^ *\d+(\t|\r?$)/;
/** In these files no line starts with a number and a tab. In a table or a test's expected output, each may. */
const CODE =
  /\.([cm]?[jt]sx?|py|go|rs|java|kts?|scala|rb|php|cs|swift|[ch](pp)?|cc|hs|exs?|sh|sql|vue|svelte|s?css|html|xml|json|ya?ml|toml|md)$/i;

const linesOf = (text: string): string[] => text.replace(/\n$/, '').split('\n');

/** The bytes that `numbered` adds to a line. */
export const sizeOfNumber = (line: number): number => String(line).length + 1;

export function numbered(text: string, first: number): string {
  const lines = linesOf(text).map((line, n) => `${first + n}\t${line}`);
  return lines.join('\n') + (text.endsWith('\n') ? '\n' : '');
}

export const withoutNumbers = (text: string): string =>
  text
    .split('\n')
    .map((line) => line.replace(NUMBER, (_, end) => (end === '\r' ? end : '')))
    .join('\n');

/** Whether a piece of text has its numbers still. The first line may have been copied from after its own. */
export function hasNumbers(piece: string): boolean {
  const lines = linesOf(piece);
  return /^ *\d+\t/m.test(piece) && lines.slice(lines.length > 1 ? 1 : 0).every((line) => NUMBER.test(line));
}

/** A file's new content, without the numbers that were copied with it. Lines that the model added may have none. */
export function withoutCopiedNumbers(path: string, content: string): string {
  if (!CODE.test(path) || !/^ *1\t/.test(content)) return content;
  const lines = linesOf(content);
  return lines.filter((line) => NUMBER.test(line)).length > lines.length / 2 ? withoutNumbers(content) : content;
}

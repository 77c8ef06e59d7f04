/** A line with the lines that are indented under it: a field, a stanza or a condition. */
export interface Block {
  /** The first word, in lower case. */
  name: string;
  /** What follows the name or its colon, on that line. */
  rest: string;
  /** As written, with the comments that follow. */
  lines: string[];
}

const BUILT = new Set(['library', 'executable', 'common']);
const FREE = new Set(['build-depends', 'exposed-modules', 'other-modules', 'autogen-modules', 'reexported-modules']);

const isBlank = (line: string): boolean => /^\s*(--|$)/.test(line);
const indentOf = (line = ''): number => line.length - line.trimStart().length;

function blocksIn(lines: readonly string[]): Block[] {
  const blocks: Block[] = [];
  for (const line of lines) {
    const last = blocks.at(-1);
    if (isBlank(line) || (last && indentOf(line) > indentOf(last.lines[0]))) last?.lines.push(line);
    else {
      const [, name = '', rest = ''] = /^\s*([\w-]*)\s*:?(.*)/.exec(line) ?? [];
      blocks.push({ name: name.toLowerCase(), rest: rest.trim(), lines: [line] });
    }
  }
  return blocks;
}

/** The top level of a *.cabal or cabal.project file. */
export const parseCabal = (text: string): Block[] => blocksIn(text.split(/\r?\n/));

export const fieldsOf = (stanza: Block): Block[] => blocksIn(stanza.lines.slice(1));

/** The words of the fields with this name. */
export function wordsOf(blocks: readonly Block[], name: string): string[] {
  const fields = blocks.filter((block) => block.name === name);
  const lines = fields.flatMap(({ rest, lines }) => [rest, ...lines.slice(1)].filter((line) => !isBlank(line)));
  return lines.flatMap((line) => line.match(/"[^"]*"|[^\s,]+/g) ?? []).map((word) => word.replaceAll('"', ''));
}

const isFree = ({ name }: Block): boolean => FREE.has(name);
const headOf = ({ name, rest }: Block): string => `${name} ${rest}`;

/** The file as in `frozen`, but for the dependencies and module lists of its libraries and executables. */
export function restoreCabal(text: string, frozen: string): string {
  const [now, then] = [parseCabal(text), parseCabal(frozen)];
  if (gistOf(now) === gistOf(then)) return text;

  const stanzas = new Map(now.map((stanza) => [headOf(stanza), stanza]));
  const lines = then.flatMap((stanza) => {
    const current = stanzas.get(headOf(stanza));
    return current && BUILT.has(stanza.name) ? withFreeFields(stanza, current) : stanza.lines;
  });
  return lines.join('\n') === then.flatMap((stanza) => stanza.lines).join('\n') ? frozen : lines.join('\n');
}

/** Indentation counts, since it decides which condition a field is under. */
function gistOf(blocks: readonly Block[]): string {
  const fixedLines = (stanza: Block): string[] => [
    headOf(stanza),
    ...fieldsOf(stanza).flatMap((field) => (BUILT.has(stanza.name) && isFree(field) ? [] : field.lines)),
  ];
  return blocks
    .flatMap(fixedLines)
    .flatMap((line) => (isBlank(line) ? [] : line.trimEnd()))
    .join('\n');
}

function withFreeFields(stanza: Block, donor: Block): string[] {
  const [own, given] = [fieldsOf(stanza), fieldsOf(donor).filter(isFree)];
  const wordsIn = (fields: Block[]): string => String([...FREE].map((name) => [name, wordsOf(fields, name)]));
  if (wordsIn(own) === wordsIn(given)) return stanza.lines;

  const margin = ' '.repeat(indentOf(own[0]?.lines[0] ?? '  '));
  const moved = given.flatMap(({ lines }) =>
    lines.filter((line) => !isBlank(line)).map((line) => margin + line.slice(indentOf(lines[0]))),
  );
  return [stanza.lines[0] as string, ...own.flatMap((field) => (isFree(field) ? [] : field.lines)), ...moved];
}

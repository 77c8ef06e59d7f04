// Adds and removes members of JSON as text. Comments and layout stay, and a removal undoes an addition byte for byte.
import { createScanner, type Node } from 'jsonc-parser';

const endOf = ({ offset, length }: Node): number => offset + length;

const spliced = (text: string, from: number, to: number, content = ''): string =>
  text.slice(0, from) + content + text.slice(to);

/** Where the comma after a member stands, if it has one. */
function commaAfter(text: string, member: Node | undefined): number | undefined {
  if (!member) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(member));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';

/** The text with one more member at the end of an object, under a key, or of an array. */
export function withMember(text: string, container: Node, key: string | undefined, value: unknown): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const last = container.children?.at(-1);
  const closer = endOf(container) - 1;
  const inside = text.slice(container.offset, closer);
  const outer = indentAt(text, container.offset);
  const name = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const lines = `\n${name}${JSON.stringify(value, null, step)}`.replaceAll('\n', lineEnd + outer + step);
  const isOneLine = !/[\r\n]/.test(inside);
  if (!last && /^.\s*$/.test(inside)) return spliced(text, container.offset + 1, closer, lines + lineEnd + outer);

  const member = isOneLine ? ` ${name}${JSON.stringify(value)}` : lines;
  // A comment stays on the line that it is about.
  const at = container.offset + inside.search(isOneLine ? /\s*$/ : /([\r\n]\s*)?$/);
  if (!last) return spliced(text, at, at, member);
  if (commaAfter(text, last) !== undefined) return spliced(text, at, at, `${member},`);
  return spliced(spliced(text, at, at, member), endOf(last), endOf(last), ',');
}

/** The text without a property or an item, its comma, and the space that leads up to it. */
export function withoutMember(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? commaAfter(text, previous);
  const before = text.slice(0, member.offset);
  // A line break stays where a comment before it would swallow the rest of the member's line.
  const gap = before.slice(previous ? endOf(previous) : member.parent?.offset);
  const mustBreak = /\/\/.*\s*$/.test(gap) && !/^,?[ \t]*[\r\n]/.test(text.slice(endOf(member)));
  const from = mustBreak ? member.offset : before.search(/(\r\n?|\n)?[ \t]*$/);
  if (comma === undefined) return spliced(text, from, endOf(member));
  if (comma < from) return spliced(spliced(text, from, endOf(member)), comma, comma + 1);
  return spliced(spliced(text, comma, comma + 1), from, endOf(member));
}

/** The text with other text in place of a node's. */
export const withText = (text: string, node: Node, content: string): string =>
  spliced(text, node.offset, endOf(node), content);

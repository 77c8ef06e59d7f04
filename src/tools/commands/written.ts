import { argumentOf, nodesOf, wordsOf } from './syntax.ts';

const CHANGES_ALL_OPERANDS = /^(rm|rmdir|mv|touch|mkdir|tee|chmod|truncate|unlink|git rm|git mv)( |$)/;
const CHANGES_LAST_OPERAND = /^(cp|ln|install)( |$)/;
const IN_PLACE = /^(sed|perl) (.* )?(-[a-zA-Z]*i|--in-place)| --(write|fix)( |$)/;

/** The files into which a shell line plainly sends output. */
export const outputsOf = (line: string): string[] =>
  (nodesOf(line) ?? [])
    .flatMap((node) => {
      if (node.type === 'Redirect') return node.target && node.operator.includes('>') ? argumentOf(node.target) : [];
      const [program, ...words] = node.type === 'Command' ? wordsOf(node) : [];
      return program?.value === 'tee' ? words.filter(({ value }) => !value.startsWith('-')) : [];
    })
    .flatMap(({ value, literal }) => (literal ? value : []));

/** The paths and patterns that a shell line plainly writes to. It may write to others too. */
export function pathsWrittenBy(line: string): string[] {
  return (nodesOf(line) ?? []).flatMap((node) => {
    if (node.type === 'Redirect')
      return node.target && node.operator.includes('>') ? argumentOf(node.target).value : [];
    if (node.type !== 'Command') return [];
    const words = wordsOf(node).map(({ value }) => value);
    const command = words.join(' ');
    const operands = words.slice(1).filter((word) => !word.startsWith('-'));
    if (CHANGES_ALL_OPERANDS.test(command) || IN_PLACE.test(command)) return operands;
    return CHANGES_LAST_OPERAND.test(command) ? operands.slice(-1) : [];
  });
}

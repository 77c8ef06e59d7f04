// Models shorten a file with a remark such as "... rest unchanged", which would take the place of the code itself.
import { ToolError } from '../core/errors.ts';

const LONGEST_REMARK = 200;
const FEWEST_LINES_LOST = 3;

const COMMENT = /^(?:\{?\/\*+|\/\/+|#+|--|;+|%+|<!--|\(\*)/;
const ELLIPSIS = /\.\.\.|\u2026/;
const PART =
  '(?:code|files?|contents?|functions?|methods?|class(?:es)?|implementation|lines|tests|imports|text|document)';
/** These mean an omission only beside an ellipsis. */
const HINT = /\b(?:rest|remaining|remainder|existing|previous|other|same|unchanged|omitted|truncated|left out|more)\b/i;
/** These mean it in any comment or brackets. */
const STATEMENT = new RegExp(
  [
    `^\\W*(?:the )?(?:rest|remainder) of (?:the |this |your )?(?:\\w+ )?${PART}(?: goes here| here| as before)?\\W*$`,
    `^\\W*(?:keep (?:the |all )?|your )?existing ${PART}(?: goes here| here)?\\W*$`,
    `\\b(?:rest|remainder|remaining|existing|previous|other|everything else)\\b.*\\b(?:unchanged|(?:remains?|stays?) the same|as before|omitted)\\W*$`,
    '\\bfor brevity\\b',
  ].join('|'),
  'i',
);

function marksOmission(line: string): boolean {
  if (line.length > LONGEST_REMARK) return false;
  const isComment = COMMENT.test(line);
  if (!isComment && !/^(?:\.\.\.\s|\u2026|[[(<].*[\])>]$)/.test(line)) return false;
  if (STATEMENT.test(line)) return true;
  // Code spreads a list as `[...rest]`, and a remark has a space there.
  const isProse = ELLIPSIS.test(line) && (isComment || /(?:\.\.\.|\u2026)\s/.test(line));
  return isProse && (HINT.test(line) || (isComment && !/\w/.test(line)));
}

const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);

/** Refuses a text that drops lines of the one it replaces, and has a new remark that says they are still there. */
export function refuseAbridgement(replacement: string, original: () => string, advice: string): void {
  const lines = linesOf(replacement);
  const remarks = lines.filter(marksOmission);
  if (remarks.length === 0) return;
  const before = linesOf(original());
  const [had, kept] = [new Set(before), new Set(lines)];
  const remark = remarks.find((line) => !had.has(line));
  const lost = before.filter((line) => !kept.has(line)).length;
  if (!remark || lost < FEWEST_LINES_LOST) return;
  throw new ToolError(`Nothing was changed: the line "${remark}" would take the place of ${lost} lines. ${advice}`);
}

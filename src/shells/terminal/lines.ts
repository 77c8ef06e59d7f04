// How events read, in any layout.
import { homedir } from 'node:os';
import { oneLine } from '../../core/clip.ts';
import { tokensOf } from '../../core/conversation.ts';
import type { Answer, EntryOf, Gate } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import { argumentsOf } from '../../core/nesting.ts';
import type { Status } from '../../core/status.ts';
import type { ToolResult } from '../../core/tool-result.ts';
import { hunksBetween } from '../../git/hunks.ts';
import type { Route } from '../../models/route.ts';
import type { Session } from '../../runs/chat-session.ts';
import { diffLines } from '../../stdio/changes.ts';
import { type Line, type Tone, toned } from '../../stdio/screen.ts';
import type { ChecklistItem } from '../../views/checklist.ts';
import { counted, subjectOf, thousands } from '../../views/wording.ts';

const PREVIEW_LINES = 5;
const DIFF_LINES = 16;
const PREVIEW_WIDTH = 300;

/** Their output matters to the model, and seldom to the person. */
const LOOKING = new Set(['read', 'ls', 'grep', 'glob', 'web_fetch', 'web_search', 'invoke_skill']);
/** The person's own answer is their result. */
const ASKING = new Set(['question', 'screenshot']);

export const textLines = (text: string, tone: Tone = 'plain', indent = ''): Line[] =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => [indent, toned(tone, line)]);

/** Rows with their columns lined up. The first column stands out. */
export function table(rows: readonly string[][], indent = ''): Line[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  return rows.map((row) => {
    const [first = '', ...rest] = row.map((cell, at) =>
      at < row.length - 1 ? cell.padEnd((widths[at] ?? 0) + 2) : cell,
    );
    return [indent, toned('accent', first), ...rest];
  });
}

export const shortPath = (path: string): string =>
  `${path}/`.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;

export const modelName = ({ backend, model }: Route): string => [backend, model].filter(Boolean).join('/');

export function contextUse({ session, window }: { session: Session; window: number | undefined }): string {
  const tokens = Math.round(tokensOf(session.conversation));
  return window ? `${Math.round((100 * tokens) / window)}% of ${thousands(window)}` : `${thousands(tokens)} tokens`;
}

export const callLine = (call: ToolCall): Line => [
  toned('accent', '● '),
  toned('strong', call.name),
  ` ${oneLine(subjectOf(call), PREVIEW_WIDTH)}`,
];

const CHECKLIST_LOOKS = {
  done: ['✓', 'good', 'faint'],
  current: ['▸', 'accent', 'strong'],
  waiting: ['○', 'faint', 'plain'],
} as const;

export const checklistLines = (items: readonly ChecklistItem[]): Line[] =>
  items.map(({ text, state }) => {
    const [mark, markTone, tone] = CHECKLIST_LOOKS[state];
    return ['  ', toned(markTone, `${mark} `), toned(tone, text)];
  });

const leftOut = (count: number, where = ''): Line[] =>
  count > 0 ? [['  ', toned('faint', `… ${counted(count, 'more line')}${where}`)]] : [];

export function resultLines(call: ToolCall, { text, failed }: ToolResult, wasAsked: boolean): Line[] {
  if (wasAsked && !failed && ASKING.has(call.name)) return [];
  const lines = text.trimEnd().split('\n');
  if (!failed && LOOKING.has(call.name) && lines.length > 1)
    return [['  ', toned('faint', counted(lines.length, 'line'))]];

  const { old_str: before, new_str: after } = argumentsOf(call);
  if (!failed && !wasAsked && typeof before === 'string' && typeof after === 'string') {
    const diff = diffLines(hunksBetween(`${before}\n`, `${after}\n`), '  ').slice(1);
    // The lines after the first are the host's notes, such as a syntax error or what a hook said.
    const notes = lines.slice(1).filter((line) => line.trim());
    return [
      ...diff.slice(0, DIFF_LINES),
      ...leftOut(diff.length - DIFF_LINES, ': /diff'),
      ...notes.slice(0, PREVIEW_LINES).map((line): Line => ['  ', toned('faint', oneLine(line, PREVIEW_WIDTH))]),
      ...leftOut(notes.length - PREVIEW_LINES, ': /output'),
    ];
  }
  const last = lines.slice(-PREVIEW_LINES).map((line, at, { length }): Line => {
    return ['  ', toned(failed && at === length - 1 ? 'bad' : 'faint', line.slice(0, PREVIEW_WIDTH).toWellFormed())];
  });
  return [...leftOut(lines.length - PREVIEW_LINES, ': /output'), ...last];
}

export function gateLines({ kind, title, detail, choices, diff }: Gate): Line[] {
  const heading: Line = ['  ', toned('warn', kind === 'question' || title.endsWith('?') ? title : `${title}?`)];
  if (kind === 'question')
    return [
      heading,
      ...table(
        choices.slice(0, -1).map((choice, at) => [`${at + 1}`, choice]),
        '  ',
      ),
    ];
  // A change's detail begins with the file's name, which the title has given.
  const [name = '', ...rest] = detail.split('\n');
  const isChange = /^(Write|Edit) /.test(title) && title.includes(name);
  if (isChange) return [heading, ...diffLines(rest.join('\n'), '  ')];
  return [heading, ...(detail ? textLines(detail, 'plain', '  ') : []), ...(diff ? diffLines(diff, '  ') : [])];
}

const SAID: Record<string, string> = { approve: 'yes', deny: 'no', other: '', attach: '' };

export const answerLines = ({ choice, text }: Answer): Line[] => [
  ['  ', toned('accent', `> ${[SAID[choice] ?? choice, text].filter(Boolean).join(': ')}`)],
];

export const ranLines = ({ text, output, status }: EntryOf<'ran'>): Line[] => [
  [toned('accent', '! '), toned('strong', text)],
  ...(output.trim() ? textLines(output, 'plain', '  ') : []),
  ['  ', toned('faint', status)],
];

export function stopLines({ state, cause, reason = state }: Pick<Status, 'state' | 'cause' | 'reason'>): Line[] {
  const onward = toned('faint', ' Type a message, or /continue.');
  if (cause === 'gate' || cause === 'interrupted' || cause === 'owner-died')
    return [[toned('warn', 'Interrupted.'), onward]];
  const sentence = `${reason.charAt(0).toUpperCase()}${reason.slice(1)}`.replace(/[^.]$/, '$&.');
  return [[toned(state === 'failed' ? 'bad' : 'warn', sentence), ...(state === 'paused' ? [onward] : [])]];
}

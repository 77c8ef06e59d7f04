// How a typed line answers a gate. Only an exact word approves, so a message that was meant for the agent never does.
import type { Answer, Gate } from '../core/events.ts';
import { OTHER } from '../tools/question.ts';
import { type Line, toned } from './screen.ts';

export const isYes = (line: string): boolean => /^(y|yes|approve)$/i.test(line);

const NO = /^(n|no|deny)(?:[\s,.:;]+|$)/i;

export const isNo = (line: string): boolean => NO.test(line);

export function answerTo({ id: gate, kind, choices }: Gate, line: string): Answer {
  if (kind === 'question') {
    const named = choices.find((choice) => choice.toLowerCase() === line.toLowerCase());
    const choice = (/^\d+$/.test(line) ? choices[Number(line) - 1] : undefined) ?? named ?? OTHER;
    return { gate, choice, text: choice === OTHER ? line : undefined };
  }
  if (kind === 'screenshot' && !isNo(line)) return { gate, choice: 'attach', text: line };
  if (isYes(line)) return { gate, choice: 'approve' };
  if (/^(a|always)$/i.test(line) && choices.includes('always')) return { gate, choice: 'always' };
  return { gate, choice: 'deny', text: line.replace(NO, '') || undefined };
}

const key = (name: string, meaning: string): Line => [toned('accent', name), ` ${meaning}   `];

export const YES_OR_NO: Line = [...key('y', 'yes'), ...key('n', 'no')];

/** What may be typed. */
export function hintFor({ kind, choices, always }: Gate): Line {
  if (kind === 'question') return [choices.length > 1 ? 'Type a number, or your own answer' : 'Type your answer'];
  if (kind === 'screenshot') return [...key('PATH', 'attach that image'), ...key('n', 'none')];
  return [...key('y', 'yes'), ...key('n [reason]', 'no'), ...(always ? key('a', `always allow ${always}`) : [])];
}

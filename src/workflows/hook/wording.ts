// What a stop hook says to the agent and to the person.
import { clip, oneLine } from '../../core/clip.ts';
import { fill } from '../../core/template.ts';
import { headlineOf } from '../../verify/explain.ts';
import type { Blocks, Cause, Concern } from '../../verify/policy.ts';
import type { Receipt } from '../../verify/receipt.ts';
import last from '../prompts/hook/last.md?raw';
import red from '../prompts/hook/red.md?raw';
import suspect from '../prompts/hook/suspect.md?raw';
import testsChanged from '../prompts/hook/tests-changed.md?raw';
import unproven from '../prompts/hook/unproven.md?raw';
import type { HookInput } from './session.ts';

const PROMPTS: Partial<Record<Cause, string>> = { suspect, 'tests-changed': testsChanged, unproven };
/** The person sees these words too, and the agent can run the tests itself for more. */
const MOST_DETAIL = 2500;
const MOST_IN_LINE = 600;
const MOST_PATHS = 5;

export function toAgent({ cause, reason, detail = reason }: Concern, isLast = false): string {
  const text = fill(PROMPTS[cause] ?? red, { problem: clip(detail, MOST_DETAIL) });
  return isLast ? `${text}\n\n${fill(last)}` : text;
}

export const unverified = (why: string): string => `This work is NOT verified. ${oneLine(why, MOST_IN_LINE)}`;

/** The one line with which the agent is let go. */
export function toPerson(
  receipt: Receipt,
  concerns: readonly Concern[],
  blocks: Blocks,
  { isLate }: HookInput,
): string {
  const { length } = blocks.inARow;
  const late = isLate ? " Belay did not see the session begin, so it compared with the project's last commit." : '';
  const sent = length > 0 ? `The agent was sent back ${length === 1 ? 'once' : `${length} times`}. ` : '';
  const { advice = [], proof } = receipt;
  const ranOut = proof?.units.some(({ untried }) => untried) ? [proof.reason] : [];
  const why = ['', ...ranOut, ...advice.map(({ text }) => text)].join(' ');
  if (concerns.length === 0) return oneLine(headlineOf(receipt), MOST_IN_LINE) + late;
  return unverified(`${sent}The receipt is ${headlineOf(receipt)}${why}`) + late;
}

export function settingsNote(paths: readonly string[]): string {
  if (paths.length === 0) return '';
  const more = paths.length > MOST_PATHS ? ` and ${paths.length - MOST_PATHS} more` : '';
  const named = oneLine(paths.slice(0, MOST_PATHS).join(', '), MOST_IN_LINE) + more;
  return `Settings changed in this session: ${named}. The check still uses those from its start.`;
}

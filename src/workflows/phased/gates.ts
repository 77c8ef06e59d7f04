// Every gate of a phased task, and what its choices mean. Kinds and choices are stored format; labels are not.
import type { Question } from '../../core/events.ts';

export interface Meaning {
  label: string;
  /** Whether words go with it. */
  text?: 'required' | 'optional';
  /** Only a button may send an `approve`; a message box sends the gate's `message` choice. */
  tone?: 'approve' | 'message' | 'danger';
}

const ask: Meaning = { label: 'Ask a question', text: 'required', tone: 'message' };
const send: Meaning = { label: 'Send', text: 'required', tone: 'message' };
const revise: Meaning = { label: 'Revise instructions', text: 'required' };
const recheck: Meaning = { label: 'Run checks again' };
const other: Meaning = { label: 'Choose another step' };
const step = (label: string): Meaning => ({ label, text: 'optional' });

export const GATES = {
  chat: { send },
  exploration: {
    ask,
    interview: step('Start a requirements interview'),
    finish: { label: 'Finish exploration' },
    other,
  },
  interview: { send },
  specification: {
    approve: { label: 'Approve specification', tone: 'approve' },
    ask,
    revise: { label: 'Request changes', text: 'required' },
  },
  'next-step': {
    explore: step('Explore'),
    interview: step('Requirements interview'),
    tests: step('Write failing tests'),
    'passing-tests': step('Write passing tests'),
    implement: step('Implement'),
    refactor: step('Refactor'),
    'code-review': { label: 'Code review' },
    'security-review': { label: 'Security review' },
    walkthrough: { label: 'Code walkthrough' },
    handoff: { label: 'Prepare local handoff' },
  },
  checks: {
    approve: { label: 'Approve these checks', tone: 'approve' },
    revise: { ...revise, tone: 'message' },
    skip: { label: 'Go on without checks', tone: 'danger' },
  },
  baseline: { recheck, other },
  tests: { approve: { label: 'Approve tests', tone: 'approve' }, ask, revise, recheck },
  scope: { ask, revise, other },
  permission: {
    approve: { label: 'Approve changes and continue', tone: 'approve' },
    ask,
    revise: { label: 'Request changes', text: 'required' },
    deny: { label: 'Deny and revise', text: 'optional', tone: 'danger' },
    recheck,
  },
  acceptance: {
    approve: { label: 'Accept and commit', tone: 'approve' },
    ask,
    revise: { label: 'Request changes', text: 'required' },
    recheck,
  },
  leftovers: { keep: { label: 'Keep and check it' }, 'take-back': { label: 'Take it back', tone: 'danger' }, other },
  'take-back': { deny: { label: 'Leave them' }, approve: { label: 'Take them back', tone: 'danger' } },
  blocked: { ask, repair: { label: 'Try another repair', text: 'optional' }, recheck, other },
  /** `fix-3` and `dismiss-3` are about finding 3 alone. */
  findings: {
    fix: { label: 'Fix all open findings', text: 'optional' },
    'test-first': { label: 'Write a failing test, then fix', text: 'optional' },
    ask,
    'fix-N': { label: 'Fix' },
    'dismiss-N': { label: 'Dismiss', text: 'required', tone: 'danger' },
  },
  walkthrough: { send, skip: { label: 'Skip this question' } },
  /** Of the `review` workflow. */
  review: {
    finish: { label: 'Finish review' },
    links: { label: 'Check documentation links' },
    ask,
    revise: { label: 'Review with this focus', text: 'required' },
    'ask-N': { label: 'Ask about this', text: 'required' },
    'dismiss-N': { label: 'Dismiss', text: 'required', tone: 'danger' },
    'post-N': { label: 'Post comment on GitHub' },
  },
} as const satisfies Record<string, Record<string, Meaning>>;

export type GateKind = keyof typeof GATES;

export interface Action extends Meaning {
  choice: string;
  /** Set where the button belongs on this finding's card. */
  finding?: number | undefined;
}

/** A button for each choice of any gate, also one of another workflow. */
export function actionsOf({ kind, choices }: Pick<Question, 'kind' | 'choices'>): Action[] {
  const meanings: Record<string, Meaning> = Object.hasOwn(GATES, kind) ? GATES[kind as GateKind] : {};
  return choices.map((choice) => {
    const [, verb, number] = (Object.hasOwn(GATES, kind) && /^(\w+)-(\d+)$/.exec(choice)) || [];
    const key = verb ? `${verb}-N` : choice;
    const meaning = Object.hasOwn(meanings, key) ? meanings[key] : undefined;
    return { choice, label: choice, ...meaning, finding: verb ? Number(number) : undefined };
  });
}

/** How a choice that was made reads afterwards, away from its button: `fix-2` is "Fix: finding 2". */
export function wordsForChoice(gate: Pick<Question, 'kind'>, choice: string): string {
  if (gate.kind === 'question') return choice;
  const [{ label, finding }] = actionsOf({ kind: gate.kind, choices: [choice] }) as [Action];
  const words = label === choice ? choice.replace(/[-_]/g, ' ').replace(/^./, (first) => first.toUpperCase()) : label;
  return finding === undefined ? words : `${words}: finding ${finding}`;
}

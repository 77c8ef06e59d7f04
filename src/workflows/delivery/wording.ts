// What Belay writes on GitHub. A model's words go in code blocks, where they can mention nobody and close no issue.
import { clip } from '../../core/clip.ts';
import { fenced } from '../../core/fence.ts';
import { totalTokens, type Usage } from '../../core/messages.ts';
import type { Status } from '../../core/status.ts';
import { receiptAsMarkdown } from '../../verify/markdown.ts';
import type { Concern } from '../../verify/policy.ts';
import { standingOf } from '../../verify/proof/words.ts';
import { describeConcerns, headlineOf } from '../task/approvals.ts';
import type { TaskResult } from '../task/task.ts';
import type { DeliveryInput } from './input.ts';

/** A text has at most four long parts and a draft's reasons, and GitHub takes 65,536 characters. */
const PART_LIMIT = 14_000;

const DRAFT_LIMIT = 4000;

interface Shown {
  id: string;
  usage: Usage;
  result: TaskResult;
}

export const startedText = (id: string): string => `Belay has started on this, as run \`${id}\`.`;

export function pullRequestBody(shown: Shown, issue: number | undefined): string {
  const { draftFor } = shown.result;
  return sections(draftFor && whyDraft(draftFor), issue !== undefined && `Closes #${issue}`, account(shown));
}

const whyDraft = (concerns: readonly Concern[]): string =>
  sections(
    `> [!WARNING]\n> **${headlineOf(concerns)}, so it was opened as a draft.** Marking it ready for review accepts what follows.`,
    quoted(concerns.map((concern) => clip(describeConcerns([concern]), DRAFT_LIMIT / concerns.length)).join('\n\n')),
  );

/** The status comment of a run that has stopped. */
export function stoppedText({ id, state, reason = '', usage, result = {}, created }: Status): string {
  const { followUp } = created.input as DeliveryInput;
  const { pullRequest, receipt, draftFor } = result as TaskResult;
  const run = `Belay's run \`${id}\``;
  if (state === 'cancelled') return `${run} was cancelled.`;
  if (state === 'waiting') {
    return sections(`${run} waits for \`belay approve ${id}\` or \`belay deny ${id}\`.`, quoted(reason));
  }
  if (state !== 'done') {
    const what = { paused: 'is paused', failed: 'failed' }[state as string] ?? 'escalated, and needs a person';
    return sections(`${run} ${what}.`, quoted(reason), receipt && clip(receiptAsMarkdown(receipt), PART_LIMIT));
  }
  if (followUp) return sections('Belay has pushed a follow-up.', account({ id, usage, result }));
  const draft = draftFor ? ` ${headlineOf(draftFor)}, so it is a draft.` : '';
  return `${run} opened ${pullRequest}, with the receipt **${receipt && standingOf(receipt)}**.${draft}`;
}

function account({ id, usage, result: { answer, receipt, review, findings = [] } }: Shown): string {
  const listed = findings.map(({ severity, title, detail, path, line }) => {
    const place = path ? ` (${[path, line].filter(Boolean).join(':')})` : '';
    return `${severity}: ${title}${place}\n${detail}`;
  });
  const cost = usage.cost === undefined ? 'at an unknown price' : `$${usage.cost.toFixed(2)}`;
  return sections(
    answer?.trim() && sections('### Summary', quoted(answer)),
    receipt && clip(receiptAsMarkdown(receipt), PART_LIMIT),
    review &&
      sections(`### Review: ${review.approved ? 'approved' : 'rejected'}`, quoted(sections(review.summary, ...listed))),
    `<sub>Belay run \`${id}\`. Cost: ${totalTokens(usage).toLocaleString('en')} tokens, ${cost}.</sub>`,
  );
}

const sections = (...texts: (string | false | undefined)[]): string => texts.filter(Boolean).join('\n\n');

/** Wrapped, since a code block is not. */
function quoted(text: string): string {
  const wrapped = clip(text.trim(), PART_LIMIT).replace(/^.{101,}$/gmu, (line) =>
    (line.match(/.{1,100}(?: |$)|.{100}/gu) ?? []).map((part) => part.trimEnd()).join('\n'),
  );
  return fenced(wrapped, 'text');
}

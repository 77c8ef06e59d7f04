import { rmSync, writeFileSync } from 'node:fs';
import { reportFile } from '../../execution/reports.ts';
import { paragraphs, section, specificationText } from './documents.ts';
import { REVIEWS } from './progress.ts';
import { assistant, explorer } from './roles.ts';
import { isForeign, type PhasedTask } from './task.ts';

/** These vouch for a change, so they are never taken from a handoff file. */
export const VOUCHING_REPORTS = ['receipt.json', 'pr-description.md', 'change.patch'];

/** Brings the report folder up to date. All that is in it can be made again from the journal. */
export function writeReports(task: PhasedTask): void {
  const { specification, reviews, findings, walkthrough, pullRequest, done } = task.progress;
  const isHandedOff = done.includes('handoff') && !isForeign(task, 'handoff');
  const json = (value: unknown): string | undefined => JSON.stringify(value, null, 2);
  const reviewed = REVIEWS.map((phase) => {
    const own = findings.filter(({ review }) => review === phase);
    return [`${phase}.json`, reviews[phase] && json({ summary: reviews[phase], findings: own })] as const;
  });
  const asked = walkthrough.map(({ question, answer, feedback }) => paragraphs(`## ${question}`, answer, feedback));
  const reports = {
    'chat.md': transcript(task, assistant.name),
    'exploration.md': transcript(task, explorer.name),
    'specification.md': specification && specificationText(specification),
    'receipt.json': !isForeign(task, 'receipt') && json(task.receipt),
    ...Object.fromEntries(reviewed),
    'walkthrough.md': paragraphs(...asked),
    'pr-description.md': isHandedOff && pullRequest,
  };
  for (const [name, text] of Object.entries(reports)) {
    if (text) writeFileSync(reportFile(task.live, name), `${task.live.host.redact(text)}\n`);
    else rmSync(reportFile(task.live, name), { force: true });
  }
  if (!isHandedOff) rmSync(reportFile(task.live, 'change.patch'), { force: true });
}

/** A conversation's turns that were not taken back, each with the model that answered. */
function transcript(
  {
    live: {
      run: { journal },
    },
  }: PhasedTask,
  name: string,
): string {
  const kept = new Set(journal.conversation(name).marks.map(({ turn }) => turn));
  const entries = [...journal.all('prompted'), ...journal.all('replied')].filter((each) => each.conversation === name);
  let isKept = false;
  const parts = entries
    .sort((a, b) => a.seq - b.seq)
    .map((entry) => {
      if (entry.type === 'prompted' && entry.turn) isKept = kept.has(entry.turn);
      if (!isKept) return '';
      return entry.type === 'prompted'
        ? section('## You', entry.text)
        : section(`## ${entry.model}`, entry.message.text);
    });
  return paragraphs(...parts);
}

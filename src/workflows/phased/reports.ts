import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { Transcript } from '../../core/transcript.ts';
import { reportFile } from '../../execution/reports.ts';
import { patchOfCommit } from '../../git/commit-patch.ts';
import { paragraphs, section, specificationText } from './documents.ts';
import { REVIEWS } from './progress.ts';
import { assistant, explorer } from './roles.ts';
import { isForeign, type PhasedTask } from './task.ts';

/** A report that vouches for a change is never taken from a handoff file. */
export const isVouching = (report: string): boolean =>
  /^(receipt\.json|pr-description\.md|.*\.patch|checks-.*\.log)$/i.test(report);

/** Brings the report folder up to date. All that is in it can be made again from the journal. */
export async function writeReports(task: PhasedTask): Promise<void> {
  const { specification, reviews, findings, walkthrough, pullRequest, done } = task.progress;
  const isHandedOff = done.includes('handoff') && !isForeign(task, 'handoff');
  const json = (value: unknown): string | undefined => JSON.stringify(value, null, 2);
  const reviewed = REVIEWS.map((phase) => {
    const own = findings.filter(({ review }) => review === phase);
    return [`${phase}.json`, reviews[phase] && json({ summary: reviews[phase], findings: own })] as const;
  });
  const asked = walkthrough.map(({ question, answer, feedback }) => paragraphs(`## ${question}`, answer, feedback));
  const transcript = new Transcript(task.live.run.journal.entries);
  const reports = {
    'chat.md': conversationText(transcript, assistant.name),
    'exploration.md': conversationText(transcript, explorer.name),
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
  await writeSeries(task);
}

/** One patch for each commit, as `git am` takes them. A commit never changes, so its patch is written once. */
async function writeSeries({ live, input, progress }: PhasedTask): Promise<void> {
  for (const [at, { id, phase }] of progress.commits.entries()) {
    const file = reportFile(live, `${String(at + 1).padStart(4, '0')}-${phase}.patch`);
    if (!existsSync(file) && existsSync(input.folder)) writeFileSync(file, await patchOfCommit(input.folder, id));
  }
}

/** One conversation of the transcript, each reply under the model that gave it. */
function conversationText({ items }: Transcript, name: string): string {
  const parts = items.map((item) => {
    if (item.type === 'prompt' && item.conversation === name) return section('## You', item.text);
    return item.type === 'reply' && item.conversation === name && section(`## ${item.model}`, item.text);
  });
  return paragraphs(...parts);
}

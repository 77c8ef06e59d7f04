import type { Receipt } from '../../verify/receipt.ts';
import { reviewer, securityReviewer } from '../task/roles.ts';
import { evidenceFor } from '../task/steps.ts';
import { findingInWords, verdictOf } from '../task/verdicts.ts';
import { adoptEdits } from './coding.ts';
import { bullets, paragraphs } from './documents.ts';
import { findingsIn, track } from './findings.ts';
import { PHASE_LABELS, type Review } from './progress.ts';
import { inWords } from './roles.ts';
import { ask, complete, type PhasedTask, type PhaseEnd } from './task.ts';
import { textOf, turn } from './turn.ts';

const REVIEWERS = { 'code-review': reviewer, 'security-review': securityReviewer };

/** A pass has a fresh conversation. Each finding is then dismissed with a reason, or goes to be fixed. */
export async function review(task: PhasedTask, phase: Review): Promise<PhaseEnd> {
  if (!(await adoptEdits(task))) return 'left';
  const role = REVIEWERS[phase];
  const passes = [...task.shown.keys()].filter((name) => name.startsWith(`${role.name}#`)).length;
  const conversation = `${role.name}#${passes + 1}`;
  const brief = (room: number): Promise<string> => evidenceFor(task, task.receipt as Receipt, room);
  const { finish } = await turn(task, 'review', role, { brief, conversation });
  const verdict = verdictOf(finish);
  if (!verdict) {
    task.setback = paragraphs(
      `${PHASE_LABELS[phase]} is not done, because the reviewer gave no verdict. ${textOf(finish)}`,
      'Choose it again for a fresh reviewer. Another model may do better.',
    );
    return 'left';
  }
  track(task, phase, verdict);

  for (let open = findingsIn(task, 'open'); open.length > 0; open = findingsIn(task, 'open')) {
    const { choice, text } = await ask(task, 'findings', {
      title: `${PHASE_LABELS[phase]}: fix or dismiss each finding.`,
      detail: bullets(open.map(findingInWords)),
      choices: ['fix', 'test-first', 'ask', ...open.flatMap(({ id }) => [`fix-${id}`, `dismiss-${id}`])],
    });
    if (choice === 'ask') await turn(task, 'explain', inWords(role), { said: text, conversation });
    for (const finding of open) {
      if (['fix', 'test-first', `fix-${finding.id}`].includes(choice)) finding.state = 'selected';
      if (choice === `dismiss-${finding.id}`) Object.assign(finding, { state: 'dismissed', reason: text });
    }
    if (choice === 'fix' || choice === 'test-first')
      return { step: choice === 'fix' ? 'implement' : 'tests', said: text };
  }
  if (findingsIn(task, 'selected').some((finding) => finding.review === phase)) return { step: 'implement' };
  complete(task, phase);
  return 'done';
}

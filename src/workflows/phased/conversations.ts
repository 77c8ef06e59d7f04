// The phases in which a role only talks with the person.
import { specificationText } from './documents.ts';
import type { Specification } from './progress.ts';
import type { Interview } from './results.ts';
import { assistant, explorer, interviewer } from './roles.ts';
import { ask, complete, type PhasedTask, type PhaseEnd, reopen } from './task.ts';
import { resultOf, textOf, turn } from './turn.ts';

export async function chat(task: PhasedTask): Promise<never> {
  for (let said: string | undefined; ; ) {
    await turn(task, 'chat', assistant, { said });
    said = (await ask(task, 'chat', { title: 'Send a message to go on.' })).text;
  }
}

export async function explore(task: PhasedTask, said?: string): Promise<PhaseEnd> {
  for (;;) {
    task.progress.exploration = textOf((await turn(task, 'explore', explorer, { said })).finish);
    const { choice, text } = await ask(task, 'exploration', { title: 'Is there more to explore?' });
    said = text;
    if (choice === 'ask') continue;
    complete(task, 'explore');
    if (choice === 'interview') return { step: 'interview', said };
    const isAll = task.input.kind === 'explore' && task.progress.done.length === 1;
    return choice === 'finish' && isAll ? 'finished' : 'left';
  }
}

/** Questions and drafts, until the person approves one. What was done for an earlier specification is then to do again. */
export async function interview(task: PhasedTask, said?: string): Promise<PhaseEnd> {
  for (let draft: Specification | undefined; ; ) {
    const { finish } = await turn(task, 'interview', interviewer, { said });
    draft = resultOf<Interview>(finish).specification ?? draft;
    const { choice, text } = draft
      ? await ask(task, 'specification', { title: 'Approve this specification?', detail: specificationText(draft) })
      : await ask(task, 'interview', { title: 'The interviewer waits for your answer.' });
    if (choice === 'approve') {
      task.progress.specification = draft;
      reopen(task, ['tests', 'implement', 'refactor', 'code-review', 'security-review', 'walkthrough', 'handoff']);
      complete(task, 'interview');
      return 'done';
    }
    if (choice === 'revise') draft = undefined;
    said = text;
  }
}

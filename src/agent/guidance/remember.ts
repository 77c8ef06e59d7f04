// "Save this to project memory", in any chat. The note is part of the reply, so it needs no tool, and any backend can.
import { messageOf } from '../../core/errors.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { consult } from '../consult.ts';
import type { Consultation } from '../consultation.ts';
import { checkoutOf } from './pins.ts';
import hint from './prompts/remember.md?raw';

const REQUEST =
  /\b(project('s)? memory|(save|add|commit) (this|that|it) to memory|remember (this|that))\b|^(please )?remember\b/i;
/** A request that spells its note out. */
const DICTATION = /^(?:please )?(?:save|add) (?:this |that )?to (?:the )?(?:project )?memory:\s*(\S.*)$/is;
const NOTE = /^(`{3,})memory[ \t]*\r?\n(.*?)^\1[ \t]*$/ims;

interface ChatTurn extends Consultation {
  conversation: string;
}

/**
 * A turn of a chat in which the person `said` something. Only their own request, in this message or the last, lets a
 * reply write to memory.
 */
export async function consultInChat(live: LiveRun, folder: string, said: string, turn: ChatTurn): Promise<Finish> {
  const { journal } = live.run;
  const asks = REQUEST.test(said) || DICTATION.test(said);
  const last = journal.conversation(turn.conversation).marks.findLast((mark) => mark.turn !== turn.key);
  const prompt: ChatTurn['prompt'] = async (...given) => `${await turn.prompt(...given)}\n\n${fill(hint)}`;
  const finish = await consult(live, asks ? { ...turn, prompt } : turn);
  if (finish.kind === 'answered' && (asks || last?.text.endsWith(fill(hint)))) {
    const note = (DICTATION.exec(said)?.[1] ?? NOTE.exec(finish.text)?.[2])?.trim();
    if (note) await save(live, folder, note);
  }
  return finish;
}

async function save({ host, run: { journal } }: LiveRun, folder: string, note: string): Promise<void> {
  const { appendNote } = await import('./memory.ts');
  const saved = await appendNote(host, checkoutOf(folder), note, 'chat').catch((error: unknown) => ({ error }));
  if (typeof saved === 'object') {
    await journal.append({
      type: 'notice',
      text: `Not saved to project memory. ${messageOf(saved.error)} The note:\n${note}`,
    });
    return;
  }
  await journal.append({ type: 'pinned', memory: saved });
  await journal.append({ type: 'notice', text: `Saved to project memory:\n${note}`, memory: saved });
}

// "Save this to project memory", in any chat. The note is part of the reply, so it needs no tool, and any backend can.
import { messageOf } from '../../core/errors.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { consult } from '../consult.ts';
import type { Consultation } from '../consultation.ts';
import { checkoutOf, pinsIn } from './pins.ts';
import hint from './prompts/remember.md?raw';

const REQUEST =
  /\b(project('s)? memory|(save|add|commit) (this|that|it) to memory|remember (this|that))\b|^(please )?remember\b/i;
/** A request that spells its note out. */
const DICTATION = /^(?:please )?(?:save|add) (?:this |that )?to (?:the )?(?:project )?memory:\s*(\S.*)$/is;
const NOTE = /^(`{3,})memory[ \t]*\r?\n(.*?)^\1[ \t]*$/ims;

const HOW_TO_SAVE = 'To save a note, write "Save this to project memory:" and then its words.';
const NOTHING_SAVED = `Nothing was saved to project memory. ${HOW_TO_SAVE}`;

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
  const isAllowed = asks || last?.text.endsWith(fill(hint));
  const offered = finish.kind === 'answered' ? NOTE.exec(finish.text)?.[2] : undefined;
  const note = (DICTATION.exec(said)?.[1] ?? offered)?.trim();
  // A model may say that it has saved something, so the host says what really happened.
  const tell = (text: string): Promise<unknown> => journal.append({ type: 'notice', text });
  const lastWord = journal.all('notice').findLast(({ text }) => text.includes('to project memory'));
  if (note && isAllowed) await save(live, folder, note);
  else if (note) await tell(`Not saved to project memory, since you did not ask for that. ${HOW_TO_SAVE}`);
  else if (asks || (isAllowed && lastWord?.text === NOTHING_SAVED)) await tell(NOTHING_SAVED);
  return finish;
}

async function save({ host, run: { journal } }: LiveRun, folder: string, note: string): Promise<void> {
  const { appendNote, branchWithNote } = await import('./memory.ts');
  async function store(checkout: string): Promise<string> {
    const current = await appendNote(host, checkout, note, 'chat');
    // A chat that came in a handoff has its sender's memory, which this project's must not replace.
    return journal.all('imported').length > 0 ? branchWithNote(host, checkout, pinsIn(journal)?.memory, note) : current;
  }
  const saved = await store(checkoutOf(folder)).catch((error: unknown) => ({ error }));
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

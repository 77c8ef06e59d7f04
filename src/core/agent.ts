// How an agent CLI's work ends in the journal. The CLI runs its own calls, so the circuit must never find one open.
import type { Conversation } from './conversation.ts';
import { NO_USAGE, type Usage } from './messages.ts';
import interrupted from './prompts/agent-interrupted.md?raw';
import type { Run } from './run.ts';
import { fill } from './template.ts';

/** The conversation in which a CLI is at work, and its run. */
interface Speaker {
  run: Run;
  conversation: Conversation;
}

const UNKNOWN = { failed: true, text: 'This call was cut off. Its outcome is unknown, and it was not run again.' };

/** For a CLI that stopped without saying what it had used. */
export const UNKNOWN_USAGE: Usage = { ...NO_USAGE, cost: undefined };

async function closeCalls({ run, conversation }: Speaker): Promise<void> {
  for (const { id } of [...conversation.unanswered]) {
    await run.journal.append({ type: 'call-finished', conversation: conversation.name, call: id, result: UNKNOWN });
  }
}

export async function recordStop(speaker: Speaker, model: string, usage: Usage): Promise<void> {
  await closeCalls(speaker);
  await speaker.run.journal.append({ type: 'agent-stopped', conversation: speaker.conversation.name, model, usage });
}

/** Tells the user, and whichever backend goes on, of a CLI that was cut off. */
export async function reportInterruption(speaker: Speaker, agent: string): Promise<void> {
  const { run, conversation } = speaker;
  await closeCalls(speaker);
  await run.journal.append({ type: 'notice', text: `${agent} was interrupted. What it had done is not run again.` });
  await run.journal.append({ type: 'prompted', conversation: conversation.name, text: fill(interrupted) });
  await recordStop(speaker, agent, UNKNOWN_USAGE);
}

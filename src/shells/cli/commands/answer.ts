import { type Host, openHost } from '../../../config/host.ts';
import { type Found, findRun } from '../../../core/find.ts';
import { settingsFor } from '../../../runs/launch.ts';
import { answer } from '../../../runs/requests.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note } from '../../../stdio/screen.ts';
import { follow, standBy } from '../follow.ts';
import { applyPatch } from './apply.ts';

export async function answerWith(flags: Flags, prefix: string, choice: string, words: string[]): Promise<number> {
  const host = await openHost(flags);
  return answerAndGoOn(host, flags, await findRun(host.store, prefix), choice, words);
}

export const deny = (flags: Flags, prefix: string, words: string[]): Promise<number> =>
  answerWith(flags, prefix, 'deny', words);

/** Answers a gate or applies a patch, and never both: a person sees the result before it reaches their folder. */
export async function approve(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const isForGate = found.status.gate !== undefined || flags.gate !== undefined;
  return isForGate ? answerAndGoOn(host, flags, found, 'approve', []) : applyPatch(host, flags, found);
}

async function answerAndGoOn(host: Host, flags: Flags, found: Found, choice: string, words: string[]): Promise<number> {
  const { id, gate } = found.status;
  const settings = await settingsFor(host, { flags, note }, found);
  await answer(host, id, { gate: flags.gate ?? gate?.id, choice, text: words.join(' ') });
  // An owner that is still there, asking at its own terminal, goes on by itself.
  const { status } = await findRun(host.store, id);
  return status.state === 'queued' ? follow(host, flags, id, settings) : standBy(host, flags, id);
}

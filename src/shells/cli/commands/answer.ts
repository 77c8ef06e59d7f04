import { type Host, openHost } from '../../../config/host.ts';
import { answerGate, type Found, findRun } from '../../../core/control.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Flags } from '../../../program/flags.ts';
import { follow, standBy } from '../follow.ts';
import { applyPatch } from './apply.ts';
import { settingsFor } from './resume.ts';

export async function answer(flags: Flags, prefix: string, choice: string, words: string[]): Promise<number> {
  const host = await openHost(flags);
  return answerAndGoOn(host, flags, await findRun(host.store, prefix), choice, words);
}

export const deny = (flags: Flags, prefix: string, words: string[]): Promise<number> =>
  answer(flags, prefix, 'deny', words);

/** Answers a gate or applies a patch, and never both: a person sees the result before it reaches their folder. */
export async function approve(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const isForGate = found.status.gate !== undefined || flags.gate !== undefined;
  return isForGate ? answerAndGoOn(host, flags, found, 'approve', []) : applyPatch(host, flags, found);
}

async function answerAndGoOn(host: Host, flags: Flags, found: Found, choice: string, words: string[]): Promise<number> {
  const { id, state } = found.status;
  const gate = flags.gate ?? found.status.gate?.id;
  if (gate === undefined) throw new UsageError(`Run ${id} is ${state}, and waits at no gate.`);
  const settings = await settingsFor(host, flags, found);
  await answerGate(host.store, id, { gate, choice, text: host.redact(words.join(' ')) || undefined });
  // An owner that is still there, asking at its own terminal, goes on by itself.
  const { status } = await findRun(host.store, id);
  return status.state === 'queued' ? follow(host, flags, id, settings) : standBy(host, flags, id);
}

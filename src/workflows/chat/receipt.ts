// The receipt with which a turn ends that has changed code, and the repair of a red one. Step results are stored format.
import { cacheFolder } from '../../config/state-folder.ts';
import { clip } from '../../core/clip.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { checkTimeOf, recordCheckTime } from '../../verify/check-time.ts';
import type { Receipt } from '../../verify/receipt.ts';
import repairPrompt from '../prompts/chat/repair.md?raw';
import { repairLoop } from '../task/repair-loop.ts';
import { type TurnVerification, verifyTurn } from '../turn-receipt.ts';
import { type Base, treeOf } from './turn-change.ts';

const SLOW_MS = 60_000;

export interface Checking {
  base: Base;
  /** Set where the person has asked for the receipt, so that slow checks run too. */
  isWanted: boolean;
  /** Whether the person has interrupted the checks, and has gone on to something else. */
  isOvertaken(): boolean;
  /** Gives the model a turn with this prompt, as a step. */
  repair(prompt: (room: number) => string): Promise<Finish>;
}

export interface Checked {
  /** How the last repair ended. */
  finish?: Finish | undefined;
  receipt?: Receipt | undefined;
  /** Set where the checks did not run, and the person can still ask for them. */
  isOffered?: boolean | undefined;
}

/** It has no receipt where the tree is the one that was judged last. */
type Verification = Partial<TurnVerification> & { isSame?: boolean; isOffered?: boolean };

export function checkTurn(live: LiveRun, checking: Checking): Promise<Checked> {
  let last: Verification = {};
  let finish: Finish | undefined;
  const end = async (): Promise<Checked> => ({ finish, receipt: last.receipt, isOffered: last.isOffered });
  return repairLoop<Checked>({
    rounds: {},
    async concerns() {
      const found = await live.run.step('verify', () => verified(live, checking, last.receipt));
      // A model that was sent back and changed nothing has given its reason, and the person is there to read it.
      if (found.isSame) return [];
      last = found;
      const mayGoOn = finish === undefined || finish.kind === 'answered';
      return found.concerns?.filter(({ cause }) => cause === 'red' && mayGoOn) ?? [];
    },
    async sendBack(_, { detail = '' }) {
      finish = await checking.repair((room) => fill(repairPrompt, { problem: clip(detail, room) }));
    },
    ask: end,
    escalate: end,
    deliver: end,
  });
}

async function verified(live: LiveRun, checking: Checking, before: Receipt | undefined): Promise<Verification> {
  const { folder, tree: base } = checking.base;
  async function say(text: string, result: Verification = {}): Promise<Verification> {
    await live.run.journal.append({ type: 'notice', text });
    return result;
  }
  const offer = (why: string): Promise<Verification> =>
    say(`These changes are NOT verified, as ${why}. /verify runs them.`, { isOffered: true });

  if (checking.isOvertaken()) return offer('the checks were interrupted');
  const candidate = await treeOf(live, folder);
  if (!candidate) return {};
  if (candidate === base) return say('The files are as they were before the turn, so there is nothing to verify.');
  if (candidate === before?.tree) return say('Nothing was changed, so the receipt is still red.', { isSame: true });

  // Only a chat that is open has someone to make the offer to.
  const mayOffer = live.settings.chat !== undefined && !checking.isWanted && !before;
  const project = { cache: cacheFolder(live.host), folder, settings: live.settings.verify };
  if (mayOffer && checkTimeOf(project) > SLOW_MS) return offer('the checks take over a minute');
  // The first run of a project's checks is how their time is found out.
  const tooSlow = new AbortController();
  const timer = setTimeout(() => {
    const ms = checkTimeOf(project);
    if (mayOffer && (ms === 0 || ms > SLOW_MS)) tooSlow.abort();
  }, SLOW_MS);
  try {
    return await verifyTurn(live, {
      folder,
      base,
      candidate,
      signal: AbortSignal.any([live.run.signal, tooSlow.signal]),
    });
  } catch (error) {
    if (live.run.signal.aborted || !(tooSlow.signal.aborted || error instanceof UserError)) throw error;
    if (!tooSlow.signal.aborted) return await say(`These changes are NOT verified. ${messageOf(error)}`);
    recordCheckTime(project, SLOW_MS + 1);
    return await offer('the checks take over a minute');
  } finally {
    clearTimeout(timer);
  }
}

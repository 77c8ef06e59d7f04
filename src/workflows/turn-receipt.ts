// A receipt for what an agent has done in the user's own folder, be it in a chat or as another program.
import type { LiveRun } from '../execution/live-run.ts';
import { type Concern, concernsWith } from '../verify/policy.ts';
import type { Receipt } from '../verify/receipt.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';
import { type Comparison, verifyTrees } from '../workspace/working-tree.ts';

export interface TurnVerification {
  receipt: Receipt;
  /** They are stored, so that a replay takes the same way whatever the settings have become. */
  concerns: Concern[];
}

type Turn = Pick<Comparison, 'folder' | 'base' | 'candidate' | 'signal'>;

/** It goes by the run's own settings, whatever the config says by now. */
export async function verifyTurn(live: LiveRun, turn: Turn): Promise<TurnVerification> {
  const { host, observer } = live;
  const { verify: settings, secretFiles = [], accept } = live.settings;
  const sandbox = await requireSandbox(host, live.settings.sandbox);
  const given = { ...turn, sandbox, settings, secretFiles, onProgress: observer.onProgress, askedBy: live };
  const receipt = await verifyTrees(host, given).finally(() => sandbox.close?.());
  return { receipt, concerns: concernsWith(receipt, [], { purpose: 'turn', require: settings.require, accept }) };
}

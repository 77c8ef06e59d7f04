// Another agent's session, as Belay found it at its start. This is stored format.
import type { Host } from '../../config/host.ts';
import { type Agent, agentNamed } from '../../config/stop-hook/agents.ts';
import { configFingerprint, hookFingerprint } from '../../config/stop-hook/installed.ts';
import type { Settings } from '../../execution/settings.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { snapshotForReceipt } from '../../workspace/working-tree.ts';

export interface HookInput {
  agent: Agent['name'];
  folder: string;
  /** The working tree as the session began. */
  base: string;
  /** Set where the start was not seen, so that the base is the commit that was checked out at the first stop. */
  isLate?: boolean | undefined;
  /** How long the agent waits for its stop hook. */
  seconds: number;
  /** By path, what the agent's settings said of the hook, and what Belay's configs held. */
  hookFiles: Record<string, string>;
  configFiles: Record<string, string>;
}

/** How things stand at one stop. */
export interface Look {
  tree: string;
  /** The files in `hookFiles` and `configFiles` that no longer say the same. */
  changedFiles: string[];
}

/** What a stop hook says. Where it has neither, the agent stops in silence. */
export interface Reply {
  /** Sends the agent back with these words. */
  toAgent?: string | undefined;
  toPerson?: string | undefined;
}

export interface HookResult {
  reply: Reply;
  receipt?: Receipt | undefined;
  /** Set where the agent may stop, and the same look would call for nothing more. */
  settled?: Look | undefined;
}

export const changedHookFiles = ({ agent, hookFiles }: HookInput): string[] =>
  Object.keys(hookFiles).filter((path) => hookFingerprint(agentNamed(agent), path) !== hookFiles[path]);

export async function lookAt(host: Host, input: HookInput, { secretFiles }: Settings): Promise<Look> {
  const { folder, configFiles } = input;
  const configs = Object.keys(configFiles).filter((path) => configFingerprint(path) !== configFiles[path]);
  return {
    tree: await snapshotForReceipt(host, folder, secretFiles),
    changedFiles: [...changedHookFiles(input), ...configs],
  };
}

import type { Host } from '../../config/host.ts';
import type { Status } from '../../core/status.ts';
import { resultOf } from '../../runs/result.ts';
import type { Flags } from '../../stdio/flags.ts';
import { toJson } from '../../stdio/json.ts';
import { stderr, stdout } from '../../stdio/screen.ts';

/** How a command that acts on a run ends: with JSON, a chat's bare answer, or a summary for a person. */
export async function report(host: Host, flags: Flags, status: Status): Promise<void> {
  const isChat = status.created.workflow === 'chat';
  // The patch file that is named must exist on this machine too.
  if (host.store.sharing && resultOf(status).patch) await (await import('../../runs/change.ts')).treesOf(host, status);
  if (flags.json) stdout.json(toJson(host, status));
  else if (flags.events) return;
  else if (isChat && status.state === 'done') {
    const { answer = '', receipt } = resultOf(status);
    stdout.print(answer.trimEnd());
    if (receipt) (await import('../../stdio/changes.ts')).printReceipt(stderr, receipt);
  } else {
    const { printEnding, printSummary } = await import('../../stdio/summary.ts');
    const { applied, conflicts } = resultOf(status);
    // `approve` has already shown the change and its receipt, before it applied them.
    await (applied || conflicts ? printEnding : printSummary)(isChat ? stderr : stdout, host, flags, status);
  }
}

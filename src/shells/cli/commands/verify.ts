import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { openHost } from '../../../config/host.ts';
import { confinementFrom } from '../../../config/sandbox-settings.ts';
import { UsageError } from '../../../core/errors.ts';
import { verifyWithFlags } from '../../../execution/settings.ts';
import { checkoutRoot } from '../../../git/revision.ts';
import { printReceipt } from '../../../stdio/changes.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { interruptibly } from '../../../stdio/interruption.ts';
import { note, stderr, stdout, toned } from '../../../stdio/screen.ts';
import { repairBrief } from '../../../verify/explain.ts';
import { receiptAsMarkdown } from '../../../verify/markdown.ts';
import { type Concern, concernsWith } from '../../../verify/policy.ts';
import type { Receipt } from '../../../verify/receipt.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import { verifyWorkingTree } from '../../../workspace/working-tree.ts';
import { replay } from '../replay.ts';

type VerifyFlags = Flags & { base?: string; markdown?: boolean; replay?: number };

export async function verify(flags: VerifyFlags): Promise<number> {
  if (flags.replay && flags.base)
    throw new UsageError('--replay compares each commit with its parent, so leave --base out.');
  const host = await openHost(flags);
  const folder = projectFolder(flags.path ?? (await checkoutRoot('.')));
  const config = loadConfig(host.places, folder, note);
  const settings = verifyWithFlags(flags, config.verify);
  const request = {
    folder,
    settings,
    sandbox: await requireSandbox(host, confinementFrom(config, flags.sandbox)),
    mustPass: flags.mustPass,
    onProgress: (text: string) => stderr.print(toned('faint', host.redact(text))),
  };
  const concernsOf = (receipt: Receipt): Concern[] =>
    concernsWith(receipt, [], { purpose: 'report', require: settings.require, accept: flags.accept });

  async function judge(signal: AbortSignal): Promise<number> {
    if (flags.replay) {
      await replay({
        folder,
        count: flags.replay,
        format: flags.json ? 'json' : flags.markdown ? 'markdown' : 'text',
        receiptFor: ({ commit, parent }) => verifyWorkingTree(host, { ...request, signal, commit, revision: parent }),
        passes: (receipt) => concernsOf(receipt).length === 0,
      });
      return EXIT.done;
    }
    const receipt = await verifyWorkingTree(host, { ...request, signal, revision: flags.base });
    print(receipt, flags);
    const concerns = concernsOf(receipt);
    for (const { cause, reason } of concerns) if (cause === 'unproven') note(host.redact(reason));
    if (concerns.length === 0) return EXIT.done;
    return concerns.some(({ cause }) => cause === 'red') ? EXIT.failed : EXIT.needsPerson;
  }
  return interruptibly((signal) =>
    judge(signal).catch((error: unknown) => (signal.aborted ? EXIT.interrupted : Promise.reject(error))),
  );
}

function print(receipt: Receipt, { json, markdown }: VerifyFlags): void {
  if (json) stdout.json(receipt);
  else if (markdown) stdout.print(receiptAsMarkdown(receipt));
  else {
    const hasFailures = receipt.verdict === 'red' || (receipt.verdict === 'unchecked' && receipt.checks.length > 0);
    if (hasFailures) stdout.print(repairBrief(receipt), '\n');
    printReceipt(stdout, receipt);
  }
}

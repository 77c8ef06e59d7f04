import { UsageError } from '../../../core/errors.ts';
import { checkoutRoot } from '../../../git/revision.ts';
import { loadConfig } from '../../../project/config.ts';
import { confinementFrom } from '../../../project/sandbox-settings.ts';
import { openHost } from '../../../runtime/host.ts';
import { requireSandbox } from '../../../runtime/sandboxes.ts';
import { verifyWithFlags } from '../../../runtime/settings.ts';
import { verifyWorkingTree } from '../../../runtime/working-tree.ts';
import { repairBrief } from '../../../verify/explain.ts';
import { receiptAsMarkdown } from '../../../verify/markdown.ts';
import { type Concern, concernsWith } from '../../../verify/policy.ts';
import type { Receipt } from '../../../verify/receipt.ts';
import { printReceipt } from '../changes.ts';
import { EXIT } from '../exit.ts';
import type { Flags } from '../flags.ts';
import { interruptibly } from '../interruption.ts';
import { replay } from '../replay.ts';
import { note, stderr, stdout, toned } from '../screen.ts';
import { projectFolder } from '../start.ts';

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

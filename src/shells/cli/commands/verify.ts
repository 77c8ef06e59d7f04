import { checkoutRoot } from '../../../git/revision.ts';
import { loadConfig } from '../../../project/config.ts';
import { confinementFrom } from '../../../project/sandbox-settings.ts';
import { openHost } from '../../../runtime/host.ts';
import { requireSandbox } from '../../../runtime/sandboxes.ts';
import { verifyWithFlags } from '../../../runtime/settings.ts';
import { verifyWorkingTree } from '../../../runtime/working-tree.ts';
import { repairBrief } from '../../../verify/explain.ts';
import { receiptAsMarkdown } from '../../../verify/markdown.ts';
import { concernsWith } from '../../../verify/policy.ts';
import { printReceipt } from '../changes.ts';
import { EXIT } from '../exit.ts';
import type { Flags } from '../flags.ts';
import { interruptibly } from '../interruption.ts';
import { note, stderr, stdout, toned } from '../screen.ts';
import { projectFolder } from '../start.ts';

export async function verify(flags: Flags & { base?: string; markdown?: boolean }): Promise<number> {
  const host = await openHost(flags);
  const folder = projectFolder(flags.path ?? (await checkoutRoot('.')));
  const config = loadConfig(host.places, folder, note);
  const sandbox = await requireSandbox(host, confinementFrom(config, flags.sandbox));
  const request = {
    folder,
    sandbox,
    revision: flags.base,
    mustPass: flags.mustPass,
    settings: verifyWithFlags(flags, config.verify),
    onProgress: (text: string) => stderr.print(toned('faint', host.redact(text))),
  };
  const receipt = await interruptibly((signal) =>
    verifyWorkingTree(host, { ...request, signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (!receipt) return EXIT.interrupted;

  if (flags.json) stdout.json(receipt);
  else if (flags.markdown) stdout.print(receiptAsMarkdown(receipt));
  else {
    const hasFailures = receipt.verdict === 'red' || (receipt.verdict === 'unchecked' && receipt.checks.length > 0);
    if (hasFailures) stdout.print(repairBrief(receipt), '\n');
    printReceipt(stdout, receipt);
  }

  const concerns = concernsWith(receipt, [], {
    purpose: 'report',
    require: request.settings.require,
    accept: flags.accept,
  });
  for (const { cause, reason } of concerns) if (cause === 'unproven') note(host.redact(reason));
  if (concerns.length === 0) return EXIT.done;
  return concerns.some(({ cause }) => cause === 'red') ? EXIT.failed : EXIT.needsPerson;
}

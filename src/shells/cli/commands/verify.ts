import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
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
import { receiptAsMarkdown } from '../../../verify/markdown.ts';
import { type Concern, concernsWith } from '../../../verify/policy.ts';
import type { Receipt } from '../../../verify/receipt.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import { verifyWorkingTree } from '../../../workspace/working-tree.ts';
import { type TargetFlags, targetOf } from '../pull-request/target.ts';
import { replay } from '../replay.ts';

interface VerifyFlags extends Flags, TargetFlags {
  base?: string;
  markdown?: boolean;
  replay?: number;
  junit?: string;
  github?: boolean;
  acceptLabel?: string;
}

export async function verify(flags: VerifyFlags): Promise<number> {
  if (flags.replay && flags.base)
    throw new UsageError('--replay compares each commit with its parent, so leave --base out.');
  if ((flags.github || flags.trustBase) && !flags.against)
    throw new UsageError(`${flags.github ? '--github' : '--trust-base'} needs --against, with the base branch.`);
  const host = await openHost(flags);
  const folder = projectFolder(flags.path ?? (await checkoutRoot('.')));
  const job =
    flags.github &&
    (await (await import('../pull-request/github-actions.ts')).openJob(host, folder, flags.acceptLabel));
  const target = flags.against ? await targetOf(host, folder, flags) : undefined;
  const config = target?.config ?? loadConfig(host.places, folder, note);
  const settings = verifyWithFlags(flags, config.verify);
  const request = {
    folder,
    settings,
    sandbox: await requireSandbox(host, confinementFrom(config, flags.sandbox)),
    mustPass: flags.mustPass,
    secretFiles: config.secretFiles ?? [],
    askedBy: target && ('pull-request' as const),
    onProgress: (text: string) => stderr.print(toned('faint', host.redact(text))),
  };
  function concernsOf(receipt: Receipt): Concern[] {
    const accept = [...(flags.accept ?? []), ...(receipt.approved ? [receipt.verdict] : [])];
    return concernsWith(receipt, [], { purpose: 'report', require: settings.require, accept });
  }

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
    const { commit, base = commit && `${commit}^` } = flags;
    const made = await verifyWorkingTree(host, { ...request, signal, commit, revision: target?.mergeBase ?? base });
    const receipt = job ? await job.withAcceptance(made) : made;
    print(receipt, flags);
    const concerns = concernsOf(receipt);
    for (const { cause, reason } of concerns) if (cause === 'unproven') note(host.redact(reason));
    if (flags.junit) await writeJunit(flags.junit, receipt, concerns);
    if (job) await job.report(receipt, concerns);
    if (concerns.length === 0) return EXIT.done;
    return concerns.some(({ cause }) => cause === 'red') ? EXIT.failed : EXIT.needsPerson;
  }
  return interruptibly((signal) =>
    judge(signal).catch((error: unknown) => (signal.aborted ? EXIT.interrupted : Promise.reject(error))),
  );
}

async function writeJunit(path: string, receipt: Receipt, concerns: readonly Concern[]): Promise<void> {
  const { receiptAsJunit } = await import('../../../verify/junit-report.ts');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, receiptAsJunit(receipt, concerns));
}

function print(receipt: Receipt, { json, markdown }: VerifyFlags): void {
  if (json) stdout.json(receipt);
  else if (markdown) stdout.print(receiptAsMarkdown(receipt));
  else printReceipt(stdout, receipt, receipt.verdict === 'red' || receipt.verdict === 'unchecked');
}

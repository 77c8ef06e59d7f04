import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/find.ts';
import { redactedThroughout } from '../../../core/redacted.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout } from '../../../stdio/screen.ts';
import { transcript } from '../../../views/markdown.ts';

export async function exportRun(flags: Flags & { markdown?: boolean }, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const { entries, status } = await findRun(host.store, prefix);
  const redacted = entries.map((entry) => redactedThroughout(entry, host.redact));
  if (flags.markdown) stdout.print(transcript(redactedThroughout(status, host.redact), redacted));
  else for (const entry of redacted) stdout.json(entry);
  return EXIT.done;
}

import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, messageOf, UsageError } from '../../../core/errors.ts';
import { addProject } from '../../../runs/projects.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';
import { exportHandoff } from '../../../transfer/handoff/export.ts';
import { MAX_BYTES, readHandoff, refused } from '../../../transfer/handoff/format.ts';
import { importHandoff, previewHandoff } from '../../../transfer/handoff/import.ts';
import { describeMemory, remarksOn } from '../../../views/handoff-preview.ts';
import { counted } from '../../../views/wording.ts';
import { openCheckout } from '../checkout.ts';

export async function exportFile(flags: Flags, file: string, ids: string[]): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const text = await exportHandoff(host, folder, ids);
  try {
    writeFileSync(file, text, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    throw new UsageError(
      `Cannot write ${file}: ${codeOf(error) === 'EEXIST' ? 'it is there already' : messageOf(error)}.`,
    );
  }
  if (flags.json) stdout.json({ artifact: resolve(file) });
  else
    stdout.print(
      `Wrote ${counted(ids.length, 'task')} and the project's memory to ${file}. It holds conversations and code.`,
    );
  return EXIT.done;
}

export async function importFile(flags: Flags & { preview?: boolean }, file: string): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new UsageError(`There is no file ${file}.`);
  if (stats.size > MAX_BYTES) throw refused('it is larger than 32 MB');
  const handoff = readHandoff(readFileSync(file));
  const preview = await (flags.preview
    ? previewHandoff(host, folder, handoff)
    : importHandoff(host, folder, handoff, { flags, note }));
  if (!flags.preview) await addProject(host, folder);

  if (flags.json) stdout.json(preview);
  else {
    for (const task of preview.tasks) {
      stdout.print(task.id ? `${task.id}  ` : '', toned('strong', task.as));
      for (const remark of remarksOn(task)) stdout.print(`  ${remark}`);
    }
    stdout.print(describeMemory(preview.memory));
    if (preview.tasks.some(({ id }) => id))
      stdout.print('Each task is paused. `belay resume ID` returns to its saved step.');
  }
  return EXIT.done;
}

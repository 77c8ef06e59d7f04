import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { openHost } from '../../../config/host.ts';
import { enabled, promptSchema } from '../../../config/spec.ts';
import { readSpec } from '../../../config/spec-file.ts';
import { UsageError } from '../../../core/errors.ts';
import { enqueue } from '../../../runs/create.ts';
import { specRun } from '../../../runs/specs.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout } from '../../../stdio/screen.ts';
import { counted } from '../../../views/wording.ts';
import { EXPORTS, type Target } from '../../../workflows/spec/export.ts';
import { requireHonoured } from '../../../workflows/spec/honour.ts';
import { usesModel } from '../../../workflows/spec/settings.ts';
import { follow } from '../follow.ts';

/** Asks no model, so that it needs no key. */
export async function check(flags: Flags, file: string): Promise<number> {
  const [around, folder] = [await openHost(flags), projectFolder(flags.path)];
  const spec = readSpec(file, note);
  const config = loadConfig(around.places, folder, note);
  await requireHonoured(spec, {
    around,
    folder,
    config,
    note,
    sandbox: flags.sandbox,
    usesModel: usesModel(spec, flags),
  });
  const has = [counted(enabled(spec.tools).length, 'tool'), counted(enabled(spec.skills).length, 'skill')];
  if (flags.json) stdout.json(spec);
  else stdout.print(`${spec.name} is valid, with ${has.join(' and ')}.`);
  return EXIT.done;
}

export async function run(flags: Flags, file: string, words: string[]): Promise<number> {
  const host = await openHost(flags); // First, so that remarks on the spec are redacted.
  const spec = readSpec(file, note);
  const { data: text, error } = promptSchema.safeParse(words.join(' '));
  if (error) throw new UsageError(`The prompt does not fit. ${error.issues[0]?.message}.`);
  const input = { spec, text, folder: projectFolder(flags.path) };
  return follow(host, flags, await enqueue(host, await specRun(host, input, flags, note)));
}

export async function exportSpec(flags: Flags & { target: Target }, file: string): Promise<number> {
  const { document, notes } = EXPORTS[flags.target](readSpec(file, note));
  for (const each of notes) note(each);
  stdout.json(document);
  return EXIT.done;
}

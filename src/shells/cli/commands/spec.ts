import { UsageError } from '../../../core/errors.ts';
import { loadConfig } from '../../../project/config.ts';
import { enabled, promptSchema } from '../../../project/spec.ts';
import { readSpec } from '../../../project/spec-file.ts';
import { openHost } from '../../../runtime/host.ts';
import { EXPORTS, type Target } from '../../../workflows/spec/export.ts';
import { requireHonoured } from '../../../workflows/spec/honour.ts';
import { usesModel } from '../../../workflows/spec/settings.ts';
import { specRun } from '../../../workflows/spec/start.ts';
import { EXIT } from '../exit.ts';
import type { Flags } from '../flags.ts';
import { follow } from '../follow.ts';
import { note, stdout } from '../screen.ts';
import { enqueue, projectFolder } from '../start.ts';
import { counted } from '../wording.ts';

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

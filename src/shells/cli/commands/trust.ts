import { projectConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { findPlaces } from '../../../config/places.ts';
import { isShown, projectFiles } from '../../../config/supplied.ts';
import { trust as recordTrust } from '../../../config/trust.ts';
import { UsageError } from '../../../core/errors.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';

export async function trust(flags: Flags): Promise<number> {
  const folder = projectFolder(flags.path);
  const places = findPlaces(flags, process.env);
  const files = projectFiles(places, folder, note);
  const first = files[0] ?? projectConfig(folder);
  if (!first)
    throw new UsageError(
      `${folder} has no .belay/config.json, custom tools, MCP servers, skills or commands to trust.`,
    );
  for (const file of files) recordTrust(places, file);

  if (flags.json) stdout.json({ trusted: first.path, files: files.map(({ kind, path }) => ({ kind, path })) });
  else if (files.length === 0) stdout.print(`${first.path} grants nothing, so it needs no trust.`);
  else {
    for (const file of files) {
      stdout.print(toned('strong', `Trusted the ${file.kind} in ${file.path}, until that changes.`));
      if (isShown(file)) stdout.print(file.text.trim());
    }
  }
  return EXIT.done;
}

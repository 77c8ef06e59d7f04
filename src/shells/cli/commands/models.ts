import { type Catalogue, cataloguesFor } from '../../../agent/catalogues.ts';
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';

export async function models(flags: Flags): Promise<number> {
  const around = surroundings(flags);
  const catalogues = await cataloguesFor(flags, loadConfig(around.places, projectFolder(), note), around, note);
  if (flags.json) stdout.json({ backends: catalogues });
  else catalogues.forEach(print);
  return catalogues.some(({ error }) => !error) ? EXIT.done : EXIT.failed;
}

function print({ backend, url, models, error }: Catalogue): void {
  stdout.print(toned('strong', backend), toned('faint', url ? ` at ${url}` : ''));
  if (models.length === 0) stdout.print(toned('warn', `  ${error ?? 'It has no models.'}`));
  for (const { name, contextLimit } of models) {
    stdout.print(`  ${name}`, toned('faint', contextLimit ? `  ${contextLimit.toLocaleString('en')} tokens` : ''));
  }
}

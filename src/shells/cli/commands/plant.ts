import { relative, resolve } from 'node:path';
import { UsageError } from '../../../core/errors.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout } from '../../../stdio/screen.ts';
import { quoted } from '../../../views/wording.ts';
import { plantProject, plantShell, SHELLS } from '../plant/plant.ts';

export async function newProject({ json }: Flags, given: string): Promise<number> {
  const folder = resolve(given);
  const planted = await plantProject(folder);
  if (json) stdout.json({ folder, planted });
  else {
    stdout.print(`Planted in ${folder}, and yours to change:`, ...planted.map((path) => `\n  ${path}`));
    stdout.print(`\nNext: cd ${quoted(given)} && npm install && npm start`);
  }
  return EXIT.done;
}

export async function addShell({ json }: Flags, given: string): Promise<number> {
  const names = Object.keys(SHELLS) as (keyof typeof SHELLS)[];
  const shell = names.find((name) => name === given.toLowerCase().replace(/[_-]harness$/, ''));
  if (!shell) throw new UsageError(`There is no shell "${given}". Choose one of ${names.join(', ')}.`);
  const { path, isNew } = plantShell(process.cwd(), shell);
  const shown = relative('.', path);
  if (json) stdout.json({ planted: isNew ? [path] : [] });
  else if (isNew) stdout.print(`Planted ${shown}, yours to change. Start it with: node ${quoted(shown)}`);
  else stdout.print(`${shown} is there already, and stays as it is. To begin again, move it away.`);
  return EXIT.done;
}

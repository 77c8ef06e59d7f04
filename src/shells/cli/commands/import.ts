import { projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { redactedThroughout } from '../../../core/redacted.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout, toned } from '../../../stdio/screen.ts';
import { importFiles, type Report } from '../../../transfer/import/import.ts';
import { namedFiles, usualFiles } from '../../../transfer/import/sources.ts';

export async function importFrom(flags: Flags, files: string[]): Promise<number> {
  const paths = files.length > 0 ? namedFiles(files) : usualFiles(projectFolder(flags.path), process.env);
  const reports = redactedThroughout(await importFiles(paths, flags), surroundings(flags).redact);
  if (flags.json) stdout.json({ files: reports });
  else if (reports.length === 0)
    stdout.print('Found no files of TinyHarness, dev-harness or lambda-harness, and no hooks of Claude Code.');
  else {
    reports.forEach(printReport);
    for (const line of adviceAfter(reports.filter(({ carried }) => carried.length > 0))) stdout.print(`\n${line}`);
  }
  return reports.some(({ error }) => error) ? EXIT.usage : EXIT.done;
}

function printReport({ path, kind, into, carried, present, left, error }: Report): void {
  stdout.print(toned('strong', path), toned('faint', kind ? ` (${kind})` : ''));
  if (carried.length > 0)
    stdout.print(toned('good', '  imported: '), carried.join(', '), toned('faint', into ? ` -> ${into}` : ''));
  if (present.length > 0) stdout.print(toned('faint', `  already here: ${present.join(', ')}`));
  for (const line of left) stdout.print(toned('warn', '  not carried over: '), line);
  if (error) stdout.print(toned('bad', '  failed: '), error);
}

function adviceAfter(imported: Report[]): string[] {
  const has = (wanted: Report['kind']): boolean => imported.some(({ kind }) => kind === wanted);
  const lines = [
    imported.some(({ needsTrust }) => needsTrust) && "Read the project's .belay folder, then run `belay trust` there.",
    has('TinyHarness custom tools') && 'Custom tools run in the sandbox here, with no network beyond `allowedHosts`.',
    has('Claude Code settings') && "A project's hooks, and those of yours that use its tools, run in the sandbox here.",
    has('TinyHarness session') && 'Go on with a chat: `belay --continue` in its folder, or `belay resume ID -m TEXT`.',
  ];
  return lines.filter((line) => line !== false);
}

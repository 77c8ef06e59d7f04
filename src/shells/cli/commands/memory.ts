import { memoryText } from '../../../agent/guidance/briefing.ts';
import { appendNote, changeMemory, findVersion, readMemory, restoreMemory } from '../../../agent/guidance/memory.ts';
import { guidanceOf } from '../../../agent/guidance/record.ts';
import { freshness } from '../../../agent/guidance/sources.ts';
import { readText } from '../../../config/text-file.ts';
import { UsageError } from '../../../core/errors.ts';
import { pinMemory } from '../../../runs/memory.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stderr, stdout, toned } from '../../../stdio/screen.ts';
import { openCheckout } from '../checkout.ts';

const short = (id: string): string => id.slice(0, 8);

function report({ json }: Flags, id: string, text = `Project memory is now at version ${short(id)}.`): number {
  if (json) stdout.json({ id });
  else stdout.print(text);
  return EXIT.done;
}

export async function show(flags: Flags, version: string | undefined): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const id = version ? findVersion(host, folder, version).id : guidanceOf(host, folder).memory;
  const memory = await readMemory(host, id);
  const sources = memory.sources.map((source) => ({ path: source.path, state: freshness(source, folder) }));
  const text = memoryText(memory, folder);
  if (flags.json) stdout.json({ id, ...memory, sources });
  else if (text) stdout.print(text);
  else stderr.print('The memory is empty. Add to it with `belay memory add "a note"`.');
  return EXIT.done;
}

export async function history(flags: Flags): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const { memory, versions } = guidanceOf(host, folder);
  const listed = versions.toReversed().map((version) => ({ ...version, current: version.id === memory }));
  if (flags.json) stdout.json(listed);
  else {
    for (const { id, at, origin, summary, current } of listed) {
      stdout.print(
        `${current ? '*' : ' '} ${short(id)}  `,
        toned('faint', `${at.slice(0, 10)}  ${origin.padEnd(7)}  `),
        summary,
      );
    }
  }
  return EXIT.done;
}

export async function add(flags: Flags, words: string[]): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  if (!words.join('').trim()) throw new UsageError('The note is empty.');
  return report(flags, await appendNote(host, folder, words.join(' ')));
}

export async function notes(flags: Flags, file: string): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const text = readText(file);
  if (text === undefined) throw new UsageError(`There is no file ${file}.`);
  return report(flags, await changeMemory(host, folder, () => ({ notes: text })));
}

export async function files(flags: Flags, paths: string[]): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  return report(flags, await changeMemory(host, folder, () => ({ paths })));
}

export async function refresh(flags: Flags): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  return report(flags, await changeMemory(host, folder, () => ({ refresh: true })));
}

export async function use(flags: Flags, version: string, run: string | undefined): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const { id } = findVersion(host, folder, version);
  if (run) await pinMemory(host, folder, run, id);
  else await restoreMemory(host, folder, guidanceOf(host, folder).memory, id);
  return report(flags, id, run && `Run ${run} now has version ${short(id)}.`);
}

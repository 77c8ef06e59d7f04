import { posix } from 'node:path';
import { loadConfig } from '../config/config.ts';
import { among } from '../config/folders.ts';
import type { Surroundings } from '../config/host.ts';
import { type InstructionNames, instructionNames, instructionText } from '../config/instructions.ts';
import type { Role } from '../core/backend.ts';
import { SYMLINK, type Trees } from '../git/trees.ts';
import { openSource, type Source, textOf } from '../verify/source.ts';

interface Origin {
  /** The user's folder, whose config names the files. */
  folder: string;
  trees: Trees;
  base: string;
}

/** A task's role with the project's instructions. They come from the base, so no change can brief its own reviewer. */
export async function instructed(role: Role, surroundings: Surroundings, origin: Origin): Promise<Role> {
  const source = await openSource(origin.trees, origin.base);
  const contents = await source.read(await filesIn(source, namesFor(surroundings, origin)));
  const files = [...contents].map(([name, content]) => ({ name, text: textOf(content) }));
  const text = instructionText(files.filter((file) => file.text.trim()));
  return text ? { ...role, instructions: `${role.instructions}\n\n${text}` } : role;
}

/** The paths at which a change would alter what later tasks are told. */
export async function instructionPaths(surroundings: Surroundings, origin: Origin): Promise<string[]> {
  const names = namesFor(surroundings, origin);
  const present = await filesIn(await openSource(origin.trees, origin.base), names);
  return [...present, ...[...names.main, ...names.extra].map((name) => posix.normalize(name))];
}

const namesFor = ({ places, env }: Surroundings, { folder }: Origin): InstructionNames =>
  instructionNames(
    loadConfig(places, folder, () => {}),
    env,
  );

async function filesIn(source: Source, { main, extra }: InstructionNames): Promise<string[]> {
  const all = [...source.files.keys()];
  const present = (names: string[]): string[] => names.flatMap((name) => among(all, posix.normalize(name)) ?? []);
  const found = [...present(main).slice(0, 1), ...present(extra)];
  return [...new Set(await Promise.all(found.map((path) => targetOf(source, path))))];
}

/** Where a link leads. One that leaves the tree leads to no file of it. */
async function targetOf(source: Source, path: string): Promise<string> {
  if (source.files.get(path)?.mode !== SYMLINK) return path;
  return posix.join(posix.dirname(path), textOf((await source.read([path])).get(path)));
}

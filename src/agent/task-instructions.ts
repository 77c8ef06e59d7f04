import { join, posix, relative } from 'node:path';
import { loadConfig } from '../config/config.ts';
import type { Surroundings } from '../config/host.ts';
import { type InstructionSource, isMarkdown } from '../config/instruction-sources.ts';
import { type Instructions, instructionNames, instructionText, openInstructions } from '../config/instructions.ts';
import type { Role } from '../core/backend.ts';
import { SYMLINK, type Trees } from '../git/trees.ts';
import { isWithin } from '../sandbox/paths.ts';
import { openSource, type Source, textOf } from '../verify/source.ts';
import type { Cast } from './consultation.ts';

interface Origin {
  /** The user's folder, whose config names the files. */
  folder: string;
  trees: Trees;
  base: string;
}

/**
 * A task's role with its instructions and hooks. The folder's own instructions come from the base, so no change can brief
 * its own reviewer. Hooks run the workspace's scripts, so for the same reason only a role that changes files has them.
 */
export async function instructed(role: Role, around: Surroundings, origin: Origin): Promise<Cast> {
  const { places } = around;
  const { folder } = origin;
  const instructions = await instructionsAt(await openSource(origin.trees, origin.base), around, folder);
  const text = instructionText(instructions.files);
  const hasHooks = role.tools.includes('write') && loadConfig(places, folder, () => {}).hooks;
  return {
    role: text ? { ...role, instructions: `${role.instructions}\n\n${text}` } : role,
    instructionsAbove: instructions.above,
    hooks: hasHooks ? (await import('../config/hooks.ts')).loadHooks(places, folder) : undefined,
  };
}

/** The paths at which a change would alter what later tasks are told. */
export async function instructionPaths(around: Surroundings, { folder, trees, base }: Origin): Promise<string[]> {
  const { main, extra } = instructionNames(
    loadConfig(around.places, folder, () => {}),
    around.env,
  );
  const source = await openSource(trees, base);
  const { files, above } = await instructionsAt(source, around, folder);
  const endings = main.map((name) => `/${posix.normalize(name)}`.toLowerCase());
  const nested = [...source.files.keys()].filter((path) => endings.some((end) => path.toLowerCase().endsWith(end)));
  // A README or a manifest is imported for its facts, and ordinary work changes it.
  const instructing = [...files, ...(await Promise.all(nested.map(above))).flat()].filter(
    ({ isImported, target }) => !isImported || (isMarkdown(target) && !/\/readme\.\w+$/i.test(target)),
  );
  return [
    ...instructing.filter(({ target }) => isWithin(folder, target)).map(({ target }) => relative(folder, target)),
    ...nested,
    ...[...main, ...extra].map((name) => posix.normalize(name)),
  ];
}

function instructionsAt(tree: Source, around: Surroundings, folder: string): Promise<Instructions> {
  const config = loadConfig(around.places, folder, () => {});
  return openInstructions({ around, folder, config, warn() {}, snapshot: (outside) => filesIn(tree, folder, outside) });
}

/** The files of a tree, as if it lay at `folder`. */
function filesIn(tree: Source, folder: string, outside: InstructionSource): InstructionSource {
  const inAnyCase = new Map([...tree.files.keys()].map((name) => [name.toLowerCase(), name]));
  const contentOf = async (name: string): Promise<string> => textOf((await tree.read([name])).get(name));
  return {
    find: (paths) =>
      paths.flatMap((path) => {
        if (!isWithin(folder, path)) return outside.find([path]);
        const wanted = relative(folder, path);
        const name = tree.files.has(wanted) ? wanted : inAnyCase.get(wanted.toLowerCase());
        return name ? join(folder, name) : [];
      }),
    async read(path) {
      if (!isWithin(folder, path)) return outside.read(path);
      const name = relative(folder, path);
      // A link that leaves the tree leads to no file of it.
      const isLink = tree.files.get(name)?.mode === SYMLINK;
      const target = isLink ? posix.join(posix.dirname(name), await contentOf(name)) : name;
      return { target: join(folder, target), text: await contentOf(target) };
    },
  };
}

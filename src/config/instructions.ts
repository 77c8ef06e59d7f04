// Instruction files, such as AGENTS.md: which ones count, and what a role is told of them.
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { clip } from '../core/clip.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { fill } from '../core/template.ts';
import { isWithin } from '../sandbox/paths.ts';
import { type Config, PROJECT_CONFIG } from './config.ts';
import { nearestWith, upwardsFrom } from './folders.ts';
import type { Surroundings } from './host.ts';
import { filesOnDisk, type InstructionSource } from './instruction-sources.ts';
import section from './instructions.md?raw';
import { mentionsIn } from './mentions.ts';
import { quarantinedIn } from './quarantined.ts';
import { privatePaths } from './state-folder.ts';
import type { Warn } from './warning.ts';

const USUAL_NAMES = ['BELAY.md', 'TINYHARNESS.md', '.tinyharness.md', 'AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const OTHER_AGENTS_FILES = ['.claude/CLAUDE.md', '.codex/AGENTS.md'];
const MOST_CHARACTERS = 20_000;
const MOST_IMPORTS = 50;
const DEEPEST_IMPORT = 5;

export interface InstructionFile {
  /** Its path from the folder that the agent works in, or for one of the user's, from `~`. */
  name: string;
  /** The real path that it was read from. */
  target: string;
  whose: 'user' | 'project';
  isImported: boolean;
  text: string;
}

export interface Instructions {
  /** Those that a conversation opens with: the user's own, then the project's from its top down. */
  files: InstructionFile[];
  /** Those of the subfolders on the way to a file, outermost first. `name` is its path from the folder. */
  above(name: string): Promise<InstructionFile[]>;
}

/** The first of `main` that a folder has counts. Each of `extra` counts besides. */
export function instructionNames(config: Config, env: NodeJS.ProcessEnv): { main: string[]; extra: string[] } {
  const fromVariable = (env.BELAY_MD_FILES ?? '').split(',').map((name) => name.trim());
  const named = fromVariable.filter(Boolean);
  return {
    main: named.length > 0 ? named : (config.instructionFiles ?? USUAL_NAMES),
    extra: config.extraInstructionFiles ?? [],
  };
}

interface Site {
  around: Surroundings;
  folder: string;
  config: Config;
  warn: Warn;
  /** For a task: what stands in for the folder's files, given the source for those outside it. */
  snapshot?(outside: InstructionSource): InstructionSource;
}

/** A file that counts, and where it and its imports are read from. */
interface Found {
  path: string;
  source: InstructionSource;
  whose: InstructionFile['whose'];
}

export async function openInstructions(site: Site): Promise<Instructions> {
  const { around, folder, config, snapshot } = site;
  const { main, extra } = instructionNames(config, around.env);
  const top = topOf(folder, around);
  const bounds = {
    folder,
    top,
    isMarkdownOnly: false,
    // A subfolder's file is read only when the agent comes there.
    get hidden() {
      return [...privatePaths(around), ...quarantinedIn(around, top)];
    },
    secretFiles: config.secretFiles,
  };
  const project = snapshot?.(filesOnDisk(bounds)) ?? filesOnDisk(bounds);

  const present = (paths: string[], source = project, whose: Found['whose'] = 'project'): Found[] =>
    source.find(paths).map((path) => ({ path, source, whose }));
  const firstIn = (level: string, source = project): Found[] =>
    present(
      main.map((name) => resolve(level, name)),
      source,
    ).slice(0, 1);

  const users = present(
    usersPaths(around, top),
    filesOnDisk({ ...bounds, top: '/', isMarkdownOnly: true, hidden: [] }),
    'user',
  );
  const levels = upwardsFrom(folder);
  const layers = levels.filter((level) => isWithin(top, level)).flatMap((level) => firstIn(level));
  // A chat in a project without any takes the nearest one above, which may cover a folder of projects.
  for (const level of snapshot ? [] : levels.filter((each) => !isWithin(top, each))) {
    if (layers.length === 0)
      layers.push(...firstIn(level, filesOnDisk({ ...bounds, top: level, isMarkdownOnly: true })));
  }
  const configured = snapshot ? folder : (nearestWith(PROJECT_CONFIG, folder) ?? folder);
  const extras = present(extra.map((name) => resolve(configured, name)));
  const files = await withImports([...users.slice(0, 1), ...layers.reverse(), ...extras], site);

  return {
    files,
    async above(name) {
      // What a dependency tells its own contributors is not meant for those who use it.
      const own = name.replace(/(^|\/)(node_modules|site-packages|vendor)\/.*/s, '$1-');
      const inner = upwardsFrom(dirname(resolve(folder, own))).filter(
        (each) => each !== folder && isWithin(folder, each),
      );
      const found = await withImports(
        inner.reverse().flatMap((level) => firstIn(level)),
        site,
      );
      return found.filter(({ target }) => !files.some((file) => file.target === target));
    },
  };
}

/** The root of the repository, unless that holds the whole home or Belay's own state is what holds the folder. */
function topOf(folder: string, { places }: Surroundings): string {
  if (isWithin(places.state, folder)) return folder;
  const roots = [nearestWith('.git', folder), nearestWith(PROJECT_CONFIG, folder)];
  return roots.find((root) => root !== undefined && !isWithin(root, homedir())) ?? folder;
}

/** The first that exists counts. A config that was named in the project makes none of the project's files the user's. */
function usersPaths({ places: { configFolder, configNamed } }: Surroundings, top: string): string[] {
  const own = configNamed && isWithin(top, configFolder) ? [] : ['BELAY.md', 'AGENTS.md', 'CLAUDE.md'];
  return [...own.map((name) => join(configFolder, name)), ...OTHER_AGENTS_FILES.map((name) => join(homedir(), name))];
}

/** Each file, followed by those that it imports. One that comes up twice, by a link too, counts once. */
async function withImports(found: readonly Found[], { folder, warn }: Site): Promise<InstructionFile[]> {
  const files = new Map<string, InstructionFile>();
  let imports = 0;

  async function add({ path, source, whose }: Found, depth: number): Promise<void> {
    const { target = path, text = '' } =
      (await source.read(path).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        warn(messageOf(error));
      })) ?? {};
    if (!text.trim() || files.has(target)) return;
    const fromHome = isWithin(homedir(), path) ? join('~', relative(homedir(), path)) : path;
    const name = whose === 'user' ? fromHome : relative(folder, path);
    files.set(target, { name, target, whose, isImported: depth > 0, text });

    const pathOf = (reading: string): string => resolve(dirname(path), reading.replace(/^~(?=\/)/, homedir()));
    for (const readings of mentionsIn(text)) {
      // Most words after an `@` are people and packages, so one that names no file is no fault.
      const [imported] = source.find(readings.map(pathOf));
      if (!imported || files.has(imported)) continue;
      if (depth < DEEPEST_IMPORT && ++imports <= MOST_IMPORTS) await add({ path: imported, source, whose }, depth + 1);
      else
        warn(`Not reading ${imported} as instructions: there may be ${MOST_IMPORTS} imports, ${DEEPEST_IMPORT} deep.`);
    }
  }

  for (const each of found) await add(each, 0);
  return [...files.values()];
}

/** The line that a file's text follows. */
export const headingOf = ({ whose, name }: InstructionFile): string => fill(section, { whose, name, text: '' });

/** What a role is told. Where `room` is given, the files share that many characters, and a short one leaves more to the rest. */
export function instructionText(files: readonly InstructionFile[], room = Number.POSITIVE_INFINITY): string {
  const texts = files.map(({ text }) => text.replace(/\r\n?/g, '\n').trim());
  let [left, limit] = [room, MOST_CHARACTERS];
  for (const [at, length] of texts
    .map((text) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    limit = Math.min(MOST_CHARACTERS, left / (texts.length - at));
    left -= Math.min(length, limit);
  }
  return files
    .map(({ whose, name }, at) => fill(section, { whose, name, text: clip(texts[at] ?? '', limit) }))
    .join('\n\n');
}

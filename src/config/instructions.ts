// Instruction files, such as AGENTS.md: which ones count, and what a role is told of them.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { clip } from '../core/clip.ts';
import { UsageError } from '../core/errors.ts';
import { fill } from '../core/template.ts';
import { isWithin } from '../sandbox/paths.ts';
import { type Config, PROJECT_CONFIG } from './config.ts';
import { among, namesIn, nearestWith, upwardsFrom } from './folders.ts';
import section from './instructions.md?raw';
import { readText } from './text-file.ts';
import { orWarn, type Warn } from './warning.ts';

const USUAL_NAMES = ['BELAY.md', 'TINYHARNESS.md', '.tinyharness.md', 'AGENTS.md', 'CLAUDE.md'];
const MOST_CHARACTERS = 20_000;

export interface InstructionFile {
  /** Its path from the folder that the agent works in. */
  name: string;
  text: string;
}

/** The first of `main` that is found counts, and after it each of `extra`. */
export interface InstructionNames {
  main: string[];
  extra: string[];
}

export function instructionNames(config: Config, env: NodeJS.ProcessEnv): InstructionNames {
  const fromVariable = (env.BELAY_MD_FILES ?? '').split(',').map((name) => name.trim());
  const named = fromVariable.filter(Boolean);
  return {
    main: named.length > 0 ? named : (config.instructionFiles ?? USUAL_NAMES),
    extra: config.extraInstructionFiles ?? [],
  };
}

/** A file, and the folder from which it was looked for. */
interface Found {
  path: string;
  from: string;
}

export function findInstructions(folder: string, names: InstructionNames, warn: Warn): InstructionFile[] {
  const projectRoot = nearestWith(PROJECT_CONFIG, folder) ?? folder;
  const main = mainFile(folder, names.main);
  const found = [...(main ? [main] : []), ...filesIn(projectRoot, names.extra)];
  // By real path, since one of them is often a link to another.
  const files = new Map<string, InstructionFile>();
  for (const file of found) {
    const text = orWarn(warn, () => textOf(file));
    if (text?.trim()) files.set(realpathSync(file.path), { name: relative(folder, file.path), text });
  }
  return [...files.values()];
}

function mainFile(folder: string, names: string[]): Found | undefined {
  for (const each of upwardsFrom(folder)) {
    const [first] = filesIn(each, names);
    if (first) return first;
  }
  return undefined;
}

function filesIn(from: string, names: string[]): Found[] {
  const listings = new Map<string, string[]>();
  return names.flatMap((name) => {
    const parent = dirname(resolve(from, name));
    const listing = listings.get(parent) ?? namesIn(parent);
    listings.set(parent, listing);
    const path = join(parent, among(listing, basename(name)) ?? basename(name));
    return existsSync(path) ? [{ path, from }] : [];
  });
}

/** These need no trust, so a link or a `..` must not fetch a file of the user's into the prompt. */
function textOf({ path, from }: Found): string | undefined {
  const repository = nearestWith('.git', from);
  const target = realpathSync(path);
  const isSharedInRepository = repository && isWithin(realpathSync(repository), target) && /\.md$/i.test(target);
  if (isWithin(realpathSync(from), target) || isSharedInRepository) return readText(path);
  throw new UsageError(`Not reading ${path}: it leads outside ${from}.`);
}

/** What a role is told. Where `room` is given, the files share that many characters. */
export function instructionText(files: readonly InstructionFile[], room = Number.POSITIVE_INFINITY): string {
  const limit = Math.min(MOST_CHARACTERS, room / files.length);
  const sections = files.map(({ name, text }) => ({ name, text: clip(text.replace(/\r\n?/g, '\n').trim(), limit) }));
  return sections.map((values) => fill(section, values)).join('\n\n');
}

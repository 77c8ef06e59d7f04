// Git ignores a person's notes, local settings and small databases along with dependencies and builds. The former are
// worth a copy before each command, and the latter would make every command slow.
import { accessSync, constants, lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { entriesIn } from '../../config/folders.ts';
import type { Looks } from '../../config/secret-files.ts';

const MOST_FILES = 1000;
const MOST_FILE_BYTES = 10e6;
const MOST_BYTES = 50e6;

const GENERATED_FOLDERS = [
  ...'node_modules bower_components vendor deps Pods site-packages venv .venv env .tox .nox .eggs .yarn'.split(' '),
  ...'dist build _build out target bin obj coverage htmlcov dist-newstyle .stack-work .gradle .terraform'.split(' '),
  ...'.next .nuxt .svelte-kit .turbo .cache .git .belay-deps'.split(' '),
];
const GENERATED = /\.(o|a|so|dylib|class|log|tsbuildinfo|egg-info\/)$/;
/** Nobody misses these, so they are not even named. */
const LITTER = /(^|\/)(__pycache__\/|\.\w+_cache\/|\.DS_Store|[^/]*\.pyc)$/;

export interface Ignored {
  /** The files to keep a copy of. */
  copied: string[];
  /** Those files and all others, each with a stamp that shows a change. A folder that is not looked into has none. */
  stamps: Map<string, string | undefined>;
}

const isGenerated = (path: string): boolean =>
  GENERATED.test(path) || GENERATED_FOLDERS.some((name) => `/${path}`.endsWith(`/${name}/`));

/** Sorts the ignored paths of a folder. A path that ends in a slash is a folder. No secret file is copied. */
export function sortIgnored(folder: string, paths: readonly string[], isSecret: Looks): Ignored {
  const [copied, stamps] = [[] as string[], new Map<string, string | undefined>()];
  let bytes = 0;

  function addFile(path: string): void {
    const stats = readableFile(join(folder, path));
    stamps.set(path, stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`);
    if (!stats) return;
    const fits = stats.size <= MOST_FILE_BYTES && bytes + stats.size <= MOST_BYTES && copied.length < MOST_FILES;
    if (fits && !isGenerated(path) && !isSecret(join(folder, path))) {
      copied.push(path);
      bytes += stats.size;
    }
  }

  // Single files come first, as the likeliest to be the person's own.
  for (const top of [...paths].sort((a, b) => Number(a.endsWith('/')) - Number(b.endsWith('/')))) {
    for (const path of pathsWithin(folder, top, MOST_FILES - copied.length)) {
      if (stamps.has(path) || LITTER.test(path)) continue;
      if (path.endsWith('/')) stamps.set(path, undefined);
      else addFile(path);
    }
  }
  return { copied, stamps };
}

/** What lies in a folder at any depth, without entering generated ones. One that holds too much stands for itself. */
function pathsWithin(folder: string, top: string, most: number): string[] {
  const [waiting, found]: [string[], string[]] = [[top], []];
  for (const path of waiting) {
    const mayEnter = path.endsWith('/') && !isGenerated(path) && !LITTER.test(path);
    const entries = mayEnter ? entriesIn(join(folder, path)) : undefined;
    if (!entries) found.push(path);
    else if (waiting.length + entries.length > most) return [top];
    else waiting.push(...entries.map((entry) => path + entry.name + (entry.isDirectory() ? '/' : '')));
  }
  return found;
}

function readableFile(path: string): Stats | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isFile()) accessSync(path, constants.R_OK);
    return stats;
  } catch {
    return undefined;
  }
}

/** The paths without a copy that have changed or are new, and then those of which that cannot be told. */
export function changedWithoutCopy(before: Ignored, after: Ignored): string[] {
  const hadCopy = new Set(before.copied);
  const paths = new Set([...before.stamps.keys(), ...after.stamps.keys()]);
  const uncopied = [...paths].filter((path) => !hadCopy.has(path));
  const hasChanged = (path: string): boolean =>
    before.stamps.has(path) !== after.stamps.has(path) || before.stamps.get(path) !== after.stamps.get(path);
  return [...uncopied.filter(hasChanged), ...uncopied.filter((path) => !hasChanged(path) && !before.stamps.get(path))];
}

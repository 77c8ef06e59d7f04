// Which files of other harnesses there are, and what each one is.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { smallText } from '../../config/credentials.ts';
import { namesIn, nearestWith } from '../../config/folders.ts';
import { fold } from '../../config/jsonc.ts';
import { xdgFolder } from '../../config/places.ts';
import { UsageError } from '../../core/errors.ts';
import { realPathOf } from '../../sandbox/paths.ts';
import { jsonFields } from './conversion.ts';

export type Kind =
  | 'TinyHarness settings'
  | 'TinyHarness project config'
  | 'TinyHarness custom tools'
  | 'dev-harness config'
  | 'dev-harness variables'
  | 'lambda-harness config'
  | 'Claude Code settings';

const SETTINGS = ['settings.json', 'config.json', 'config.toml', 'custom_tools.json', '.env'];
const CLAUDE_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json'];

/** What TinyHarness keeps that is not converted, and what to do about it. */
export const UNCONVERTED: Record<string, string> = {
  prompts: "they name TinyHarness's tools, so copy your own changes into Belay's prompts",
  'audit.jsonl': "Belay's audit comes from its own runs",
  'history.txt': 'the history of typed lines starts afresh',
};

export const isSession = (path: string): boolean =>
  extname(path).toLowerCase() === '.jsonl' && !Object.hasOwn(UNCONVERTED, basename(path));

/** The project that a file belongs to, if it is not the user's own. */
export function projectOf(path: string): string | undefined {
  const folder = basename(dirname(path));
  if (folder !== '.tinyharness' && folder !== '.claude') return undefined;
  const holder = realpathSync(dirname(dirname(path)));
  return folder === '.claude' && holder === realPathOf(homedir()) ? undefined : holder;
}

export function usualFiles(folder: string, env: NodeJS.ProcessEnv): string[] {
  // Older releases of TinyHarness take no notice of the XDG variables.
  const under = (variable: string | undefined, usual: string): string[] => [
    xdgFolder(variable, usual),
    join(homedir(), usual),
  ];
  const configs = under(env.XDG_CONFIG_HOME, '.config');
  const folders = [
    ...[...configs, ...under(env.XDG_DATA_HOME, '.local/share')].map((base) => join(base, 'tinyharness')),
    ...(env.HARNESS_HOME
      ? [resolve(env.HARNESS_HOME)]
      : ['.harness/state', '.dev-harness'].map((name) => join(homedir(), name))),
    ...configs.map((base) => join(base, 'lambda-harness')),
  ];
  const nearest = (name: string): string[] => {
    const root = nearestWith(name, folder);
    return root === undefined ? [] : [join(root, name)];
  };
  const ofProject = ['.tinyharness/config.json', '.tinyharness/custom_tools.json'].flatMap(nearest);
  const ofClaude = [
    join(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
    ...CLAUDE_SETTINGS.flatMap(nearest),
  ].filter((path) => /"hooks"/i.test(smallText(path)));
  return [...new Set([...folders.flatMap(filesIn), ...ofProject, ...ofClaude])];
}

/** A folder stands for the files that a harness would keep in it. */
export function namedFiles(paths: readonly string[]): string[] {
  return paths.flatMap((given) => {
    const path = resolve(given);
    if (!existsSync(path)) throw new UsageError(`There is no file ${given}.`);
    if (!statSync(path).isDirectory()) return [path];
    const holder = basename(path) === '.claude' ? dirname(path) : path;
    const ofClaude = CLAUDE_SETTINGS.map((name) => join(holder, name)).filter((each) => existsSync(each));
    if (holder !== path) return ofClaude;
    if (existsSync(join(path, '.tinyharness'))) return [...filesIn(join(path, '.tinyharness')), ...ofClaude];
    return ofClaude.length > 0 ? ofClaude : filesIn(path);
  });
}

function filesIn(folder: string): string[] {
  const known = [...SETTINGS, ...Object.keys(UNCONVERTED)].map((name) => join(folder, name));
  // dev-harness has a folder of that name too, beside its queue.
  const holders = existsSync(join(folder, 'queue.db')) ? [] : [folder, join(folder, 'sessions')];
  const sessions = holders.flatMap((each) => namesIn(each).map((name) => join(each, name))).filter(isSession);
  return [...known.filter((path) => existsSync(path)), ...sessions];
}

export function kindOf(path: string, text: string): Kind {
  const name = basename(path).toLowerCase();
  // All in a project's folder counts as the project's, so that none of it reaches the user's own files.
  if (name.endsWith('.toml') && !projectOf(path)) return 'lambda-harness config';
  if (name.endsWith('.env') && !projectOf(path)) return 'dev-harness variables';
  const keys = jsonFields(text, path)
    .rest()
    .map(([key]) => fold(key));
  if (basename(dirname(path)) === '.claude' || (keys.includes('hooks') && !projectOf(path)))
    return 'Claude Code settings';
  if (name === 'custom_tools.json' || keys.includes('customtools')) return 'TinyHarness custom tools';
  if (projectOf(path)) return 'TinyHarness project config';
  if (keys.includes('router') || keys.includes('repos')) return 'dev-harness config';
  const isTheirs =
    /^(last|provider|preferred|ollama|sockudo|autoaccept|projectmd|showthinking|contextlimit)|prefixes$|apikey$/;
  if (keys.length === 0 || keys.some((key) => isTheirs.test(key))) return 'TinyHarness settings';
  throw new UsageError(`${path} is not a file of TinyHarness, dev-harness, lambda-harness or Claude Code.`);
}

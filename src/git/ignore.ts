// The ignore rules that git applies to a folder from outside it. A workspace is a copy of the folder alone, so the
// project's trees keep them as their own `info/exclude`, which ranks below the folder's `.gitignore` files as they did.
import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { line, usersGit } from './git.ts';
import { placeOf } from './place.ts';
import type { Trees } from './trees.ts';

const excludeFile = ({ gitDir }: Trees): string => join(gitDir, 'info', 'exclude');

/** As `latin1`, so that a rule keeps its bytes. */
const contentOf = (file: string): string =>
  statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'latin1') : '';

/** The rules that were last recorded, as `latin1`. */
export const outerRules = (trees: Trees): string => contentOf(excludeFile(trees));

/**
 * Records the user's global rules, the repository's own, and those of each folder above this one. The last one wins.
 * `files` are ignored besides.
 */
export async function recordOuterRules(trees: Trees, folder: string, files: readonly string[] = []): Promise<void> {
  const [place, globalFile] = await Promise.all([placeOf(folder), globalRulesFile(folder)]);
  const steps = place?.prefix.split('/').slice(0, -1) ?? [];
  const rules = rulesWithin(contentOf(resolve(place?.root ?? folder, globalFile)), steps);
  if (place) {
    rules.push(...rulesWithin(contentOf(join(place.commonDir, 'info', 'exclude')), steps));
    for (const depth of steps.keys()) {
      const file = join(place.root, ...steps.slice(0, depth), '.gitignore');
      rules.push(...rulesWithin(contentOf(file), steps.slice(depth)));
    }
  }
  rules.push(...files.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`));
  const text = rules.map((rule) => `${rule}\n`).join('');
  if (text === outerRules(trees)) return;
  const draft = `${excludeFile(trees)}.${randomUUID()}`;
  writeFileSync(draft, text, 'latin1');
  renameSync(draft, excludeFile(trees));
}

async function globalRulesFile(folder: string): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return line(await usersGit(['config', '--type=path', `--default=${usual}`, 'core.excludesFile'], folder));
}

/** The rules of an ignore file, written for the folder that these steps lead to from it. */
function rulesWithin(content: string, steps: readonly string[]): string[] {
  const rules = content.replace(/^\xEF\xBB\xBF/, '').split(/\r?\n/);
  const names = steps.map((step) => Buffer.from(step).toString('latin1'));
  return rules
    .filter((rule) => rule.trim() && !rule.startsWith('#'))
    .flatMap((rule) => {
      const [, negation, pattern = '', slash] = /^(!?)(.*?)(\/?)(?<!\\) *$/s.exec(rule) ?? [];
      // A pattern without a slash holds at any depth.
      if (!pattern.includes('/')) return rule;
      const rests = restsAfter(pattern.replace(/^\//, '').split('/'), names);
      return rests.map((rest) => `${negation}/${rest.join('/')}${slash}`);
    });
}

/** What is left of a pattern's parts once they have matched these folders. With `**` there are several ways to match. */
function restsAfter(parts: readonly string[], folders: readonly string[]): (readonly string[])[] {
  const [[part, ...rest], [folder, ...deeper]] = [parts, folders];
  if (!part) return [];
  if (folder === undefined) return [parts];
  if (part === '**') return [...restsAfter(parts, deeper), ...restsAfter(rest, folders)];
  const asGitDoes = { dot: true, nobrace: true, noextglob: true, nonegate: true, posix: true };
  return picomatch.isMatch(folder, part.replace(/(?<!\\)[()|"]/g, '\\$&'), asGitDoes) ? restsAfter(rest, deeper) : [];
}

// The files in which git keeps a merge, a rebase or the like that has stopped halfway. The user may go on with it, and
// their git then obeys these files. So a draft's versions count only where they have a form that runs nothing.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The text of each file, with one character for each byte, by its path in the git directory. */
export type Progress = Record<string, string>;

const FOLDERS = ['rebase-merge', 'rebase-apply', 'sequencer'];
const LARGEST_FILE = 64 * 2 ** 20;

const IDS = /^([0-9a-f]{4,64}\s*)*$/;
const TEXT = /^/;
const WORDS = /^[\w\s'"=-]*$/;
const BRANCH = 'refs/heads/(?!.*\\.\\.)[^\\s]+';
const STRATEGY = '(ort|recursive|resolve|octopus|ours|subtree)';

const FORMS: [name: RegExp, form: RegExp][] = [
  [/^((ORIG|MERGE|REBASE|REVERT|CHERRY_PICK)_HEAD|AUTO_MERGE|MERGE_AUTOSTASH|BISECT_(EXPECTED_REV|HEAD))$/, IDS],
  [/^(MERGE_MSG|SQUASH_MSG|BISECT_LOG)$/, TEXT],
  [/^(MERGE_MODE|BISECT_(TERMS|ANCESTORS_OK|FIRST_PARENT))$/, /^[a-z\s-]*$/],
  [/^BISECT_NAMES$/, /^\s*$/],
  [/^BISECT_START$/, /^\w[\w./-]*\n$/],
  [/^rebase-merge\/(onto|orig-head|stopped-sha|amend|autostash|squash-onto|rewritten-(list|pending))$/, IDS],
  [/^rebase-merge\/(message(-squash|-fixup)?|current-fixups|patch)$/, TEXT],
  [
    /^rebase-merge\/(interactive|msgnum|end|quiet|verbose|signoff|dropped|allow_rerere_autoupdate|strategy_opts)$/,
    WORDS,
  ],
  [/^rebase-merge\/((drop|keep)_redundant_commits|(no-)?reschedule-failed-exec|cdate_is_adate|ignore_date)$/, WORDS],
  [/^rebase-merge\/strategy$/, new RegExp(`^${STRATEGY}\\n$`)],
  [/^rebase-merge\/head-name$/, new RegExp(`^(${BRANCH}|detached HEAD)\\n$`)],
  [/^rebase-merge\/update-refs$/, new RegExp(`^(${BRANCH}\\n[0-9a-f]+\\n[0-9a-f]+\\n)*$`)],
  [/^rebase-merge\/refs-to-delete$/, /^(refs\/rewritten\/[^\s./]+\n)*$/],
  [/^rebase-merge\/author-script$/, /^(GIT_AUTHOR_(NAME|EMAIL|DATE)='([^'\n]|'\\['!]')*'\n){3}$/],
  [/^sequencer\/(head|abort-safety)$/, IDS],
  [
    /^sequencer\/opts$/,
    new RegExp(`^(\\[options\\]\\n|\\t(strategy = ${STRATEGY}|(?!strategy |gpg)[a-z-]+ = [\\w-]+)\\n)*$`),
  ],
];

const TODO_LIST = /^(rebase-merge\/(git-rebase-todo(\.backup)?|done)|sequencer\/todo)$/;
/** Every step of a rebase but `exec`. */
const STEP = new RegExp(
  `^((p|pick|r|reword|e|edit|s|squash|f|fixup|d|drop|revert|t|reset|m|merge) .*|(l|label) [^\\s./]+|(u|update-ref) ${BRANCH}|b|break|noop)$`,
);

/** The content of a file that a command may have left. A link or a device counts as no file. */
export function plainFile(folder: string, name: string, largest = LARGEST_FILE): Buffer | undefined {
  const parent = dirname(name);
  if (parent !== '.' && !isPlainFolder(folder, parent)) return undefined;
  const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= largest ? readFileSync(join(folder, name)) : undefined;
}

export const isPlainFolder = (folder: string, name: string): boolean =>
  (dirname(name) === '.' || isPlainFolder(folder, dirname(name))) &&
  lstatSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory() === true;

export function readProgress(gitDir: string): Progress {
  const inFolders = FOLDERS.filter((folder) => isPlainFolder(gitDir, folder)).flatMap((folder) =>
    readdirSync(join(gitDir, folder)).map((name) => `${folder}/${name}`),
  );
  const names = [...readdirSync(gitDir).filter((name) => FORMS.some(([known]) => known.test(name))), ...inFolders];
  const files = names.map((name) => [name, plainFile(gitDir, name)?.toString('latin1')]);
  return Object.fromEntries(files.filter(([, text]) => text !== undefined));
}

/** Changes a git directory's files from one state to the other. */
export function writeProgress(gitDir: string, from: Progress, to: Progress): void {
  for (const name of Object.keys(from)) if (!(name in to)) rmSync(join(gitDir, name), { force: true });
  for (const [name, text] of Object.entries(to)) {
    if (from[name] === text) continue;
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), text, 'latin1');
  }
  for (const folder of FOLDERS.map((name) => join(gitDir, name))) {
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}

/** What may be kept of a draft's files, and the names of those that lose something. What the user had stays valid. */
export function harmlessProgress(before: Progress, after: Progress): { kept: Progress; dropped: string[] } {
  const kept: Progress = {};
  const dropped: string[] = [];
  const usersSteps = new Set(before['rebase-merge/git-rebase-todo']?.split('\n'));
  for (const [name, text] of Object.entries(after)) {
    if (before[name] === text || FORMS.some(([known, form]) => known.test(name) && form.test(text))) {
      kept[name] = text;
    } else if (TODO_LIST.test(name)) {
      const steps = text.split('\n').filter((step) => !/^\s*(#|$)/.test(step));
      const harmless = steps.filter((step) => STEP.test(step) || usersSteps.has(step));
      kept[name] = harmless.map((step) => `${step}\n`).join('');
      if (harmless.length < steps.length && name.endsWith('todo')) dropped.push(`the exec lines of ${name}`);
    } else {
      dropped.push(name);
    }
  }
  return { kept, dropped };
}

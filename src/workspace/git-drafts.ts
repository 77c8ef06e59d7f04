// Lets a command in the user's folder change their repositories, by way of drafts.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { credentialsIn, smallText } from '../config/credentials.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import describe from '../git/draft/describe.sh?raw';
import { canBeDrafted, type Draft, ignoreLines, makeDraft, personalConfig } from '../git/draft/draft.ts';
import standIn from '../git/draft/git.sh?raw';
import { keepDraft } from '../git/draft/keep.ts';
import { DraftRefused } from '../git/draft/vet.ts';
import { GitError } from '../git/git.ts';
import { gitDirMounts } from '../git/mounts.ts';
import { hooksFolder, obeyedPaths } from '../git/obeyed.ts';
import { isOwnRepository } from '../git/place.ts';
import { configText, gitSettings, pathIn, type Setting, settingOf } from '../git/settings.ts';
import { isWithin } from '../sandbox/paths.ts';
import { probe } from '../sandbox/probe.ts';
import type { Drafts } from '../tools/repositories.ts';
import type { Repository } from './git-guard.ts';
import { giveUp, newCommandFolder, writeUnsettled } from './unsettled.ts';

const DESCRIBE_MS = 10 * 60_000;
const IDENTITY = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|EMAIL)$/;

const withoutLogins = (settings: readonly Setting[]): Setting[] =>
  settings.filter(({ key, value }) => credentialsIn(`${key}\n${value}`).length === 0);

/** The patterns that the user ignores in every repository. */
function usersIgnores(folder: string, settings: readonly Setting[]): string {
  const usual = join(process.env.XDG_CONFIG_HOME || join(process.env.HOME ?? '/', '.config'), 'git/ignore');
  return smallText(pathIn(folder, settingOf(settings, 'core.excludesfile') ?? usual));
}

interface Request {
  /** The workspace. */
  folder: string;
  /** Where the host keeps its records of the workspace's commands. */
  records: string;
  repositories: readonly Repository[];
  secret: readonly string[];
  sandbox: Sandbox;
}

export async function openDrafts({ folder, records, repositories, secret, sandbox }: Request): Promise<Drafts> {
  const own = newCommandFolder(records);
  const shown = join(own, 'shown');
  const drafts: Draft[] = [];
  const mounts: Mount[] = [{ path: shown, writable: false }];
  try {
    for (const { place, settings } of repositories) {
      if (!canBeDrafted(settings) || !(await isOwnRepository(place))) continue;
      const isInside = (path: string): boolean => isWithin(place.root, path);
      const original = {
        place,
        settings: withoutLogins(settings),
        obeyed: obeyedPaths(place, settings).filter(isInside),
        secret: secret.filter(isInside),
      };
      const draft = await makeDraft(join(own, `draft-${drafts.length}`), original);
      const hooks = hooksFolder(place, settings);
      drafts.push(draft);
      mounts.push({ path: draft.gitDir, writable: true });
      if (!isInside(hooks) && existsSync(hooks) && hooks !== '/dev/null') mounts.push({ path: hooks, writable: false });
    }

    const settings = repositories[0]?.settings ?? (await gitSettings(folder));
    const hidden = drafts.length > 0 ? [] : secret.filter((path) => isWithin(folder, path));
    mkdirSync(join(shown, 'bin'), { recursive: true });
    writeFileSync(join(shown, 'bin/git'), standIn, { mode: 0o755 });
    writeFileSync(join(shown, 'drafts'), drafts.map(({ place, gitDir }) => `${place.gitDir}\0${gitDir}\0`).join(''));
    writeFileSync(join(shown, 'ignore'), `${usersIgnores(folder, settings)}\n${ignoreLines(folder, hidden)}`);
    const ignoring = configText([{ key: 'core.excludesfile', value: join(shown, 'ignore') }]);
    writeFileSync(join(shown, 'config'), personalConfig(settings) + ignoring);
    writeUnsettled(own, { drafts });
  } catch (error) {
    rmSync(own, { recursive: true, force: true });
    throw error;
  }

  const identity = Object.entries(process.env).filter(([name]) => IDENTITY.test(name));
  return {
    mounts,
    env: { ...Object.fromEntries(identity), GIT_CONFIG_GLOBAL: join(shown, 'config') },
    programs: join(shown, 'bin'),
    close: (refusal) => closeDrafts(own, drafts, sandbox, refusal),
  };
}

/** Keeps what the drafts in a command's folder hold. A draft that is refused stays there, so that nothing is lost. */
export async function closeDrafts(
  own: string,
  drafts: readonly Draft[],
  sandbox: Sandbox,
  refusal?: string,
): ReturnType<Drafts['close']> {
  const notes: string[] = [];
  let failed = false;
  for (const draft of drafts) {
    try {
      if (refusal) throw new DraftRefused(refusal);
      await describeDraft(draft, sandbox);
      notes.push(...(await keepDraft(draft)));
    } catch (error) {
      if (!(error instanceof DraftRefused || error instanceof GitError)) throw error;
      failed = true;
      notes.push(
        `The repository is as it was before this command, though the files stay as they are now. ${error.message} ` +
          `For the user, what git recorded is in ${draft.gitDir}`,
      );
    }
  }
  if (failed) giveUp(own);
  else rmSync(own, { recursive: true, force: true, maxRetries: 3 });
  return { notes, failed };
}

async function describeDraft({ gitDir, place, secret }: Draft, sandbox: Sandbox): Promise<void> {
  const { root, commonDir } = place;
  const failure = await probe(sandbox.exec, {
    argv: ['bash', '--norc', '--noprofile', '-c', describe, 'belay', gitDir, root],
    mounts: [
      { path: root, writable: false },
      ...gitDirMounts(commonDir).filter(({ path }) => !isWithin(root, path)),
      { path: gitDir, writable: true },
      ...secret.map((name) => ({ path: join(root, name), writable: false, hidden: true })),
    ],
    timeoutMs: DESCRIBE_MS,
  });
  if (failure) throw new DraftRefused(`Git cannot read what the command left: ${failure.slice(0, 300)}.`);
}

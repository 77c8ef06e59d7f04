// `git push` and `git fetch` need the user's logins, so the host runs them, once the person has approved. The model
// chooses only among the repository's own remotes and a few options, and no hook runs.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { withoutCredentials } from '../config/credentials.ts';
import { ToolError } from '../core/errors.ts';
import { GitError, lines, usersGit } from '../git/git.ts';
import { hooksFolder, localRemote } from '../git/obeyed.ts';
import { type Setting, settingOf } from '../git/settings.ts';
import { launch } from '../sandbox/launch.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { Capture } from './capture.ts';
import type { GitCall } from './commands/git.ts';
import type { Repositories } from './repositories.ts';
import type { Tool } from './tool.ts';

const TIMEOUT_MS = 10 * 60_000;
const MOST_COMMITS = 20;

const OPTIONS = {
  push: '-u --set-upstream -f --force --force-with-lease --force-if-includes -d --delete --tags --follow-tags --atomic -n --dry-run --no-verify -q --quiet -v --verbose',
  fetch: '--all -p --prune -t --tags --no-tags --unshallow -q --quiet -v --verbose',
};
/** A fetch names only what to take. With a destination it could write any ref. */
const REFSPEC = { push: /^\+?(\w[\w./~^-]*)?(:\w[\w./-]*)?$/, fetch: /^\w[\w./-]*$/ };
const NO_HOOKS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false'].flatMap((setting) => ['-c', setting]);

/** The remote that git chooses for a branch where none is named. */
function usualRemote(settings: readonly Setting[], branch: string, verb: 'push' | 'fetch'): string {
  const keys = [
    ...(verb === 'push' ? [`branch.${branch}.pushremote`, 'remote.pushdefault'] : []),
    `branch.${branch}.remote`,
  ];
  return keys.map((key) => settingOf(settings, key)).find(Boolean) ?? 'origin';
}

type Repository = NonNullable<Awaited<ReturnType<Repositories['at']>>>;

/** The tool that makes this one call on the host. `workspace` is the folder that commands can write. */
export async function onHost(call: GitCall, { place, settings }: Repository, workspace: string): Promise<Tool> {
  const verb = call.name === 'push' ? 'push' : 'fetch';
  const words = call.args.map(({ value }) => value);
  const options = words.filter((word) => word.startsWith('-'));
  const [named, ...refspecs] = words.filter((word) => !word.startsWith('-'));
  const isOwn = (option: string, at: number): boolean => option === '-C' || call.options[at - 1] === '-C';
  const unknown =
    call.options.find((option, at) => !isOwn(option, at)) ??
    options.find((option) => !OPTIONS[verb].split(' ').includes(option)) ??
    refspecs.find((refspec) => !REFSPEC[verb].test(refspec));
  if (unknown !== undefined) {
    throw new ToolError(
      `git ${verb} cannot take ${unknown} here. Give a remote, branches or tags, and any of: ${OPTIONS[verb]}.`,
    );
  }

  const ask = (args: string[]): Promise<string[]> =>
    usersGit(args, place.root).then(lines, (error: unknown) =>
      error instanceof GitError ? [] : Promise.reject(error),
    );
  const [[branch = ''], remotes] = await Promise.all([ask(['branch', '--show-current']), ask(['remote'])]);
  const remote = named ?? usualRemote(settings, branch, verb);
  if (!remotes.includes(remote)) {
    throw new ToolError(
      `${remote} is not a remote of this repository, and only the user can add one. It has: ${remotes.join(', ') || 'none'}.`,
    );
  }
  const reached = options.includes('--all') ? remotes : [remote];
  const urlsOf = (name: string): Promise<string[]> =>
    ask(['remote', 'get-url', '--all', ...(verb === 'push' ? ['--push'] : []), '--', name]);
  const urls = (await Promise.all(reached.map(urlsOf))).flat();
  const isInside = (url: string): boolean => {
    const path = localRemote(place.root, url);
    return path !== undefined && (isWithin(workspace, path) || isWithin(workspace, realPathOf(path)));
  };
  if (urls.some(isInside))
    throw new ToolError(`The remote ${remote} lies in the workspace, so only the user may use it.`);

  const details = [
    ['git', verb, ...words].join(' '),
    `${verb === 'push' ? 'To' : 'From'} ${urls.map(withoutCredentials).join(' and ')}`,
  ];
  if (verb === 'push') {
    const hook = join(hooksFolder(place, settings), 'pre-push');
    if (existsSync(hook) && /git[ -]lfs/.test(readFileSync(hook, 'latin1'))) {
      throw new ToolError(
        'This repository sends its large files by a hook, which Belay does not run. Ask the user to push.',
      );
    }
    const sources =
      refspecs.length > 0 ? refspecs.map((refspec) => refspec.replace(/^\+|:.*$/g, '')).filter(Boolean) : ['HEAD'];
    const tips = options.some((option) => /^(-d|--delete)$/.test(option))
      ? []
      : [...sources, ...options.filter((option) => option === '--tags')];
    const format = ['--no-show-signature', '--format=  %h %s', `--max-count=${MOST_COMMITS + 1}`];
    const commits = tips.length > 0 ? await ask(['log', ...format, ...tips, '--not', `--remotes=${remote}`, '--']) : [];
    details.push(
      ...(refspecs.length === 0 && branch ? [`From the branch ${branch}`] : []),
      ...commits.slice(0, MOST_COMMITS),
      ...(commits.length > MOST_COMMITS ? ['  and more commits'] : []),
      ...(existsSync(hook)
        ? ["Your pre-push hook is not run, since it could start the agent's code outside the sandbox."]
        : []),
    );
  }

  const title = verb === 'push' ? 'Push, with your logins' : 'Fetch, with your logins';
  return {
    description: title,
    parameters: z.object({}),
    effect: () => ({ kind: 'plain', readOnly: false, guarded: true, title, detail: details.join('\n') }),
    async execute(_, { redact }, { signal, spoolFile }) {
      const capture = new Capture(spoolFile, redact);
      const argv = [
        'git',
        ...NO_HOOKS,
        verb,
        '--recurse-submodules=no',
        ...options,
        ...(named ? ['--', named, ...refspecs] : []),
      ];
      const command = {
        argv,
        cwd: place.root,
        mounts: [],
        timeoutMs: TIMEOUT_MS,
        signal,
        onOutput: (chunk: Buffer) => capture.add(chunk),
      };
      const exit = await launch(command, { through: [], env: { ...process.env, GIT_TERMINAL_PROMPT: '0' } });
      const note = exit.kind === 'exited' ? `exit status ${exit.code}` : 'interrupted before it finished';
      return { ...capture.close(), failed: exit.kind !== 'exited' || exit.code !== 0, note };
    },
  };
}

// What a pull request is judged by comes from the branch that it targets, since its author may have changed anything else.
import { join, relative } from 'node:path';
import { type Config, type ConfigFile, loadConfig, PROJECT_CONFIG, parseConfig } from '../../../config/config.ts';
import { upwardsFrom } from '../../../config/folders.ts';
import type { Host } from '../../../config/host.ts';
import { UsageError } from '../../../core/errors.ts';
import { usersGit } from '../../../git/git.ts';
import { checkoutRoot, commitOf, mergeBaseOf } from '../../../git/revision.ts';
import { note } from '../../../stdio/screen.ts';
import { textOf } from '../../../verify/source.ts';

export interface TargetFlags {
  against?: string | undefined;
  commit?: string | undefined;
  trustBase?: boolean | undefined;
}

/** The merge base with the branch, and the config as the branch's tip has it. */
export async function targetOf(
  host: Host,
  folder: string,
  { against = '', commit = 'HEAD', trustBase }: TargetFlags,
): Promise<{ mergeBase: string; config: Config }> {
  const [tip, head] = await Promise.all([commitOf(folder, against), commitOf(folder, commit)]);
  if (!tip || !head)
    throw new UsageError(`There is no commit "${tip ? commit : against}" in ${folder}. Fetch it first.`);
  const mergeBase = await mergeBaseOf(folder, head, tip);
  if (!mergeBase) {
    throw new UsageError(
      `${commit} and ${against} share no commit here. A shallow clone needs \`git fetch --unshallow\`.`,
    );
  }
  const file = await configAt(folder, tip);
  return { mergeBase, config: loadConfig(host.places, folder, note, { file, isTrusted: trustBase }) };
}

/** The nearest project config that a commit has, in a folder or above it. */
async function configAt(folder: string, commit: string): Promise<ConfigFile | undefined> {
  const top = (await checkoutRoot(folder)) ?? folder;
  for (const each of upwardsFrom(folder)) {
    const path = join(each, PROJECT_CONFIG);
    const name = relative(top, path);
    if (name.startsWith('../')) break;
    if ((await usersGit(['ls-tree', commit, '--', `:(literal)${name}`], top)).length === 0) continue;
    const text = textOf(await usersGit(['cat-file', 'blob', `${commit}:${name}`], top));
    return { path, text, config: parseConfig(text, `${name} of the base branch`) };
  }
  return undefined;
}

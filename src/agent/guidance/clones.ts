import { join } from 'node:path';
import { namesIn } from '../../config/folders.ts';
import type { Host } from '../../config/host.ts';
import { GUIDANCE, projectsFolder, repositoryFolder } from '../../config/state-folder.ts';
import { usersGit } from '../../git/git.ts';
import { guidanceIn } from './record.ts';

/** A run on a GitHub repository takes the guidance of a checkout whose origin that is, if one has any. */
export async function checkoutCloning(host: Host, repository: string): Promise<string> {
  for (const id of namesIn(projectsFolder(host))) {
    const { folder } = guidanceIn(join(projectsFolder(host), id, GUIDANCE));
    const origin = folder && (await usersGit(['config', 'remote.origin.url'], folder).catch(() => ''));
    const name = /([^/:]+\/[^/]+?)(\.git)?\/?\n$/.exec(String(origin))?.[1];
    if (folder && name && repositoryFolder(host, name) === repository) return folder;
  }
  return repository;
}

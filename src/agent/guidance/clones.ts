import { statSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../config/folders.ts';
import type { Host } from '../../config/host.ts';
import { GUIDANCE, projectsFolder, repositoryFolder } from '../../config/state-folder.ts';
import { remoteFor } from '../../git/clone.ts';
import { usersGit } from '../../git/git.ts';
import { guidanceIn } from './record.ts';

const changedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The host of a git URL, or of git's short form `user@host:path`. A local path has none. */
function hostOf(address: string): string {
  const url = address.includes('://') ? address : `ssh://${/^[^/:]+(?=:)/.exec(address)?.[0] ?? ''}`;
  return URL.canParse(url) ? new URL(url).hostname.toLowerCase() : '';
}

/**
 * A run on a GitHub repository takes the guidance of a checkout whose origin that is, if one has any. Of several, it
 * takes the one whose guidance was changed last.
 */
export async function checkoutCloning(host: Host, repository: string): Promise<string> {
  const files = namesIn(projectsFolder(host)).map((id) => join(projectsFolder(host), id, GUIDANCE));
  for (const file of files.sort((a, b) => changedAt(b) - changedAt(a))) {
    const { folder } = guidanceIn(file);
    const origin = folder && (await usersGit(['config', 'remote.origin.url'], folder).catch(() => ''));
    const name = /([^/:]+\/[^/]+?)(\.git)?\/?\n$/.exec(String(origin))?.[1];
    if (!folder || !name || repositoryFolder(host, name) !== repository) continue;
    // A project of the same name on another server may be private, and its notes must not reach this one.
    if (hostOf(String(origin).trim()) === hostOf(remoteFor(name, host.env).url)) return folder;
  }
  return repository;
}

import { join, relative } from 'node:path';
import { entriesIn } from '../config/folders.ts';
import { type Place, privatePlaces } from './reach.ts';
import type { ToolContext } from './tool.ts';

const MOST_ENTRIES = 50_000;
const NOT_ENTERED = ['.git', 'node_modules'];

/** A name from the workspace's root. A folder is `closed` if it is private to the user, or cannot be listed. */
export interface Entry {
  name: string;
  kind: 'file' | 'folder' | 'link' | 'closed';
}

/** What lies below a folder, level by level, as far as is quick to list. It follows no link. */
export function entriesBelow({ path }: Place, context: ToolContext): Entry[] {
  const { folders: hidden, home } = privatePlaces(context);
  const isPrivate = (folder: string): boolean => hidden.includes(folder) || (!!home && folder.startsWith(`${home}/.`));
  const entries: Entry[] = [];
  const folders = [path];
  for (const folder of folders) {
    const listing = isPrivate(folder) ? undefined : entriesIn(folder);
    if (folder !== path) entries.push({ name: relative(context.root, folder), kind: listing ? 'folder' : 'closed' });
    for (const entry of listing ?? []) {
      const inner = join(folder, entry.name);
      if (!entry.isDirectory()) {
        entries.push({ name: relative(context.root, inner), kind: entry.isSymbolicLink() ? 'link' : 'file' });
      } else if (!NOT_ENTERED.includes(entry.name)) folders.push(inner);
    }
    if (entries.length > MOST_ENTRIES) break;
  }
  return entries;
}

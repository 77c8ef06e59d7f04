import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Layer } from './view.ts';

/**
 * Makes a lasting folder ready to be a command's /tmp, and gives the folders in it that the command must have to itself.
 * Those are the ones on the way to a layer. In a shared one, another command could put a link and so move that layer.
 * `alsoMade` is a folder that the sandbox makes besides its layers.
 */
export function ownFoldersIn(scratch: string, view: readonly Layer[], alsoMade: string): string[] {
  const own = new Set<string>();
  for (const { kind, path } of [...view, { kind: 'writable', path: alsoMade }]) {
    const [, name, below] = /^\/tmp\/([^/]+)(\/.+)?$/s.exec(path) ?? [];
    if (!name) continue;
    const place = join(scratch, name);
    const left = lstatSync(place, { throwIfNoEntry: false });
    if (left?.isSymbolicLink() || (below && left?.isFile())) rmSync(place);
    // Left to a container's engine, the folder might be made by root.
    if (below || (kind !== 'link' && lstatSync(path, { throwIfNoEntry: false })?.isDirectory()))
      mkdirSync(place, { recursive: true });
    if ((below || path === alsoMade) && !view.some((layer) => layer.path === `/tmp/${name}`)) own.add(`/tmp/${name}`);
  }
  return [...own];
}

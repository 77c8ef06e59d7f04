import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import type { Places } from './places.ts';

export interface ProjectFile {
  path: string;
  text: string;
}

/** Trust is in exactly this content at exactly this path, and is kept where no agent can write. */
const markerOf = (places: Places, { path, text }: ProjectFile): string =>
  join(places.state, 'trusted', hashOf(`${path}\0${text}`));

export const isTrusted = (places: Places, file: ProjectFile): boolean => existsSync(markerOf(places, file));

export function trust(places: Places, file: ProjectFile): void {
  const marker = markerOf(places, file);
  mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
  writeFileSync(marker, `${file.path}\n`);
}

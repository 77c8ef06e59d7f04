import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { ToolError } from '../core/errors.ts';
import type { Attachment } from '../core/messages.ts';
import type { Blobs } from '../core/store.ts';
import { MIB } from './output.ts';

const LARGEST_IMAGE = 20 * MIB;

/** The formats that models take, by how their files begin. */
const SIGNATURES = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF....WEBP/s,
};

export const mediaTypeOf = (content: Buffer): string | undefined =>
  Object.entries(SIGNATURES).find(([, start]) => start.test(content.toString('latin1', 0, 12)))?.[0];

/** Stores an image file as a blob. */
export async function attach(
  path: string,
  blobs: Blobs,
  read: (path: string) => Buffer = readFileSync,
): Promise<Attachment> {
  const name = basename(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new ToolError(`There is no file ${path}.`);
  refuseLarge(name, stats.size);
  return storeImage(name, read(path), blobs);
}

function refuseLarge(name: string, bytes: number): void {
  if (bytes > LARGEST_IMAGE) throw new ToolError(`${name} is over ${LARGEST_IMAGE / MIB} MiB. Scale it down.`);
}

export async function storeImage(name: string, content: Buffer, blobs: Blobs): Promise<Attachment> {
  refuseLarge(name, content.length);
  const mediaType = mediaTypeOf(content);
  if (!mediaType) throw new ToolError(`${name} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.`);
  return { mediaType, name, blob: await blobs.putBlob(content) };
}

/** A path as a person types it or drops it on a terminal: perhaps quoted or escaped, or from `~` or `@`. */
export function typedPath(typed: string, folder: string): string {
  const text = typed.trim().replace(/^@/, '');
  const plain = /^(['"])(.*)\1$/s.exec(text)?.[2] ?? text.replace(/\\(.)/g, '$1');
  return resolve(folder, plain.replace(/^~(?=\/|$)/, homedir()));
}

import { createHash, randomBytes } from 'node:crypto';

/** SHA-256 in hex: the name of a blob, a cache entry, or what a gate shows. */
export const hashOf = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

export const newRunId = (): string => randomBytes(5).toString('hex');

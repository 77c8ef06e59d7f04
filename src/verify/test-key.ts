import type { Test } from './toolchains/toolchain.ts';

/** Identifies a test among those of one check. */
export const testKey = ({ file, path }: Pick<Test, 'file' | 'path'>): string => JSON.stringify([file, path]);

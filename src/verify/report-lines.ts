// The report that Belay's own hooks write from inside a runner: one JSON value a line, a test, a plugin, `start` or `end`.
import { lstatSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import * as z from 'zod';
import type { Report } from './toolchains/toolchain.ts';

const MAX_REPORT_BYTES = 256 * 1024 * 1024;

const isPlugin = (record: object | string): record is { plugin: string } =>
  typeof record === 'object' && 'plugin' in record;

export function readReport(path: string, checkout: string): Report | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const unreadable = { tests: [], finished: false };
  if (!stats.isFile() || stats.size > MAX_REPORT_BYTES) return unreadable;

  const outcome = z.enum(['passed', 'failed', 'skipped']);
  const test = z.object({
    file: z.string(),
    path: z.array(z.string()),
    outcome,
    detail: z.string().optional(),
    inline: z.boolean().optional(),
    hash: z.string().optional(),
    mayBeError: z.boolean().optional(),
  });
  const records = z.array(z.union([test, z.object({ plugin: z.string() }), z.enum(['start', 'end'])]));
  try {
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    const all = records.parse(lines.map((line) => JSON.parse(line)));
    if (all.length > 0 && all.every(isPlugin)) return undefined; // The runner did not get as far as its tests.
    const count = (mark: string): number => all.filter((each) => each === mark).length;
    const tests = all.flatMap((each) => {
      if (typeof each === 'string' || isPlugin(each)) return [];
      const { hash, ...rest } = each;
      const file = relative(checkout, each.file);
      return { ...rest, file, ...(hash && { code: { hash, files: [file] } }) };
    });
    const plugins = all.filter(isPlugin).map(({ plugin }) => plugin);
    return { tests, plugins, finished: count('start') === count('end') };
  } catch {
    return unreadable;
  }
}

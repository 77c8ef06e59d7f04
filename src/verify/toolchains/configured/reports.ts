import { posix } from 'node:path';
import { watchReports } from '../../junit.ts';
import { portable } from '../../site.ts';
import type { Source } from '../../source.ts';
import type { Report } from '../toolchain.ts';

/** Call this before a check, and what it returns after. That gives the JUnit reports that the check wrote, if any. */
export function watchConfiguredReports(glob: string, checkout: string, source: Source): () => Report | undefined {
  const read = watchReports(checkout, glob);
  return () => {
    const { cases, finished = false } = read() ?? {};
    const tests = cases?.map(({ classname, name, file = '', outcome, detail }) => {
      const path = posix.normalize(portable(file, checkout));
      return { file: source.files.has(path) ? path : '', path: [classname, name].filter(Boolean), outcome, detail };
    });
    return tests && { tests, finished };
  };
}

import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { quickFiles } from './test/support/quick.js';

/** What the soak and the slow tests have in common with `npm test`. */
export const shared = {
  globalSetup: 'test/support/bundle.ts',
  setupFiles: 'test/support/isolate.ts',
  // Tests start real processes, so these only catch a hang.
  testTimeout: 120_000,
  hookTimeout: 120_000,
  experimental: { fsModuleCache: true },
};

const quick = quickFiles();

export default defineConfig({
  test: {
    // Many tests wait for a timer or a server, so more workers than cores keep the cores busy.
    maxWorkers: availableParallelism() + 1,
    experimental: shared.experimental,
    projects: [
      // Starting a worker takes longer than most of these files do, so they share a few.
      { test: { ...shared, name: 'quick', include: quick, globalSetup: [], isolate: false } },
      { test: { ...shared, name: 'rest', include: ['test/**/*.test.ts'], exclude: quick } },
    ],
  },
});

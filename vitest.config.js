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

/** These workers mostly wait for other processes. V8 would spend that time on collecting garbage and optimising. */
const FOR_WAITING = ['--no-memory-reducer', '--no-opt'];

const quick = quickFiles();

// A project does not take `--mode` from the command line by itself.
export default defineConfig(({ mode }) => ({
  test: {
    // Many tests wait for a timer or a server, so more workers than cores keep the cores busy.
    maxWorkers: availableParallelism() + 1,
    experimental: shared.experimental,
    projects: [
      // Starting a worker takes longer than most of these files do, so they share a few.
      { mode, test: { ...shared, name: 'quick', include: quick, globalSetup: [], isolate: false } },
      {
        mode,
        test: { ...shared, name: 'rest', include: ['test/**/*.test.ts'], exclude: quick, execArgv: FOR_WAITING },
      },
    ],
  },
}));

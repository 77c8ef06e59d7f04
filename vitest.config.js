import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/bundle.ts',
    setupFiles: 'test/support/isolate.ts',
    // Tests start real processes, so these only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Many tests wait for a timer or a server, so more workers than cores keep the cores busy.
    maxWorkers: availableParallelism() + 1,
  },
});

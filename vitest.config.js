import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { filesIn } from './test/support/tiers.js';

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

const AFTER_INSTALLS = [shared.setupFiles, 'test/support/installed.ts'];

// Vitest starts the tiers in the order of their names. So the wait for CI's installs comes late, and the short files
// come last, where they fill the cores while the last long ones end.
const TIERS = {
  plain: { execArgv: FOR_WAITING },
  private: { execArgv: FOR_WAITING, setupFiles: AFTER_INSTALLS, isolate: true },
  programs: { execArgv: FOR_WAITING, setupFiles: AFTER_INSTALLS },
  quick: { globalSetup: [] },
};

export default defineConfig(({ mode }) => ({
  test: {
    // Many tests wait for a timer or a server, so more workers than cores keep the cores busy.
    maxWorkers: availableParallelism() + 1,
    experimental: shared.experimental,
    // A project does not take `--mode` from the command line by itself.
    projects: Object.entries(TIERS).map(([name, own]) => ({
      mode,
      // Starting a worker and loading its packages takes longer than many files do, so files share the workers.
      test: { ...shared, name, include: filesIn(name), isolate: false, ...own },
    })),
  },
}));

import { defineConfig } from 'vitest/config';
import { SLOW_FILES, shared } from '../../vitest.config.js';

export default defineConfig({
  test: { ...shared, include: ['test/slow/*.slow.ts', ...SLOW_FILES], testTimeout: 1_800_000 },
});

import { defineConfig } from 'vitest/config';
import { shared } from '../../vitest.config.js';

export default defineConfig({
  test: { ...shared, include: ['test/**/*.slow.ts'], testTimeout: 1_800_000 },
});

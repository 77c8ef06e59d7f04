import { defineConfig } from 'vitest/config';
import { shared } from '../../../vitest.config.js';

export default defineConfig({
  test: { ...shared, include: ['test/shells/daemon/*.soak.ts'], testTimeout: 3_600_000 },
});

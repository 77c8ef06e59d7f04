import { defineConfig } from 'vitest/config';
import quick from '../../../vitest.config.js';

export default defineConfig({
  test: { ...quick.test, include: ['test/shells/daemon/*.soak.ts'], testTimeout: 3_600_000 },
});

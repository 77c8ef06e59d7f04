import { defineConfig } from 'vitest/config';
import quick from '../../../vitest.config.js';

export default defineConfig({
  test: { ...quick.test, include: ['test/workflows/delivery/*.soak.ts'], testTimeout: 3_600_000 },
});

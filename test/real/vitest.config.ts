import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// The time limits only catch hangs. No test asserts a speed.
export default defineConfig({
  test: {
    root: fileURLToPath(new URL('../..', import.meta.url)),
    include: ['test/real/**/*.test.ts'],
    setupFiles: ['test/support/late-polls.ts'],
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 50 } },
  },
});

import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// One at a time, so that none measures another.
export default defineConfig({
  test: {
    root: fileURLToPath(new URL('../../..', import.meta.url)),
    include: ['test/bench/*.ts'],
    fileParallelism: false,
    disableConsoleIntercept: true,
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 300_000, interval: 2 } },
  },
});

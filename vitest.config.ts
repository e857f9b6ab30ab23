import { defineConfig } from 'vitest/config';

// The time limits only catch hangs. No test asserts a speed.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/real/**', 'test/package/**'],
    maxWorkers: 3,
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 20 } },
  },
});

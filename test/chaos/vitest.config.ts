import { defineConfig } from 'vitest/config';
import { KILLS } from './settings.ts';

// The time limits only catch hangs.
export default defineConfig({
  test: {
    include: ['test/chaos/**/*.chaos.ts'],
    maxWorkers: 2,
    testTimeout: 900_000 + KILLS * 15_000,
    hookTimeout: 90_000,
    disableConsoleIntercept: true,
  },
});

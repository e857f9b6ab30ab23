import { defineConfig } from 'vitest/config';
import { needsOwnWorker, SlowFirst, testFiles } from './test/support/test-files.ts';

const files = testFiles().filter((file) => !/^test\/(real|package)\//.test(file));

const common = {
  // The time limits only catch hangs. No test asserts a speed.
  testTimeout: 90_000,
  hookTimeout: 90_000,
  expect: { poll: { timeout: 45_000, interval: 20 } },
  setupFiles: ['test/support/late-polls.ts'],
  restoreMocks: true,
  unstubEnvs: true,
};

export default defineConfig({
  test: {
    // More workers than cores, because many tests wait for a time limit or for a platform's pace.
    maxWorkers: 5,
    sequence: { sequencer: SlowFirst },
    // Most files share a worker, so that the source and the SDKs load once. A hook at the top level of a helper module
    // would therefore apply to one file only: use `onTestFinished` there. A file that fakes timers or modules gets a worker
    // of its own, because a fake clock would capture the timers that libraries keep between files.
    projects: [
      { test: { ...common, name: 'isolated', include: files.filter(needsOwnWorker) } },
      { test: { ...common, name: 'shared', include: files.filter((file) => !needsOwnWorker(file)), isolate: false } },
    ],
  },
});

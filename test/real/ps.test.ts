import { describe, expect, test, vi } from 'vitest';
import { procfs } from '../../src/process/procfs.ts';
import { loseWorkingFolder } from '../support/lost-folder.ts';

// The process tests, with the table that macOS uses in place of Linux's.
vi.mock('../../src/process/procfs.ts', async () => ({ procfs: (await import('../../src/process/ps.ts')).ps }));

test('start times come from ps', async () => {
  expect(await procfs.startOf(process.pid)).toMatch(/^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}$/);
});

describe('through ps', async () => {
  await import('../process/tree.test.ts');
  await import('../process/launch.test.ts');
});

test('processes are found even if the folder that the bot was started in is gone', async () => {
  const started = await procfs.startOf(process.pid);
  loseWorkingFolder();
  expect(await procfs.startOf(process.pid)).toBe(started);
  expect(await procfs.list('MARK=1')).toContainEqual(expect.objectContaining({ pid: process.pid, started }));
});

import { expect, onTestFinished, test, vi } from 'vitest';
import { ClosedThreads } from '../../src/board/closed-threads.ts';
import { task, turn } from './fixture.ts';

test.each([
  ['stays closed', false, [['c2dex'], ['c2ude', 'c2dex']]],
  ['opens again', true, [['c2dex']]],
])('a running task has a grace, and a queued one none, in a thread that %s', async (_, opens, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const cancelled: (readonly string[])[] = [];
  const live = turn(task('claude', { state: 'running' }), task('codex', { state: 'queued' }));
  const closed: ClosedThreads = new ClosedThreads({
    cancel: async (ids) => cancelled.push(ids),
    redraw: () => (opens ? closed.shown(live) : void closed.refused(live)),
  });
  closed.shown(live);
  await closed.refused(live);
  await vi.runAllTimersAsync();
  expect(cancelled).toEqual(expected);
});

import { describe, expect, test } from 'vitest';
import { schedule } from '../../src/delegation/scheduler.ts';
import type { Task } from '../../src/model/task.ts';
import { aTask, aTurn } from '../store/records.ts';

const queued = aTask;
const running = (id: string, fields?: Partial<Task>): Task => aTask(id, { state: 'running', startedAt: 2, ...fields });
const ended = (id: string, fields?: Partial<Task>): Task => running(id, { state: 'succeeded', endedAt: 9, ...fields });
const stuck = (id: string, fields?: Partial<Task>): Task =>
  ended(id, { state: 'interrupted', phase: 'working', ...fields });
const folder = (path: string, git = false): Partial<Task> => ({ workspace: { name: path, path, git } });
const AMP = { harness: 'amp' };

/** Each list is one thread. `amp` has one slot. A wait reads: what for, and the place in line. */
function plan(overall: number, ...threads: Task[][]): { start: string[]; waits: Record<string, string> } {
  const turns = threads.map((tasks, index) => aTurn(`t${index}`, tasks));
  const before = structuredClone(turns);
  const { start, waits } = schedule(turns, { overall, forHarness: (name) => (name === 'amp' ? 1 : 99) });
  expect(turns).toEqual(before);
  const worded = [...waits].map(([id, { why, place }]) => [id, `${Object.values(why).join(' ')} #${place}`]);
  return { start: start.map(({ id }) => id), waits: Object.fromEntries(worded) };
}

describe('caps', () => {
  test('a thread is served in order until the slots are full', () => {
    expect(plan(2, [ended('z'), running('a'), queued('b'), queued('c'), queued('d')])).toEqual({
      start: ['b'],
      waits: { c: 'slots 2 #1', d: 'slots 2 #2' },
    });
  });

  test("a task held by its harness's cap does not hold up the others", () => {
    expect(plan(4, [queued('a', AMP), queued('b', AMP), queued('c')], [queued('d', { ...AMP, queuedAt: 5 })])).toEqual({
      start: ['a', 'c'],
      waits: { d: 'harness 1 #1', b: 'harness 1 #2' },
    });
  });

  test('a lane runs one task at a time, in order', () => {
    const lane = { lane: 'one' };
    expect(plan(4, [queued('a', lane), queued('b', lane), queued('c', lane)])).toEqual({
      start: ['a'],
      waits: { b: 'lane a #1', c: 'lane a #2' },
    });
  });

  test('a task in quarantine keeps its slot, its harness and its lane', () => {
    const tasks = [stuck('a', AMP), queued('b', { lane: 'lane:a' }), queued('c', AMP), queued('d'), queued('e')];
    expect(plan(2, tasks)).toEqual({
      start: ['d'],
      waits: { b: 'quarantine a #1', c: 'harness 1 #1', e: 'slots 2 #1' },
    });
  });
});

describe('follow-ups', () => {
  const onA = { base: { task: 'a', mustSucceed: false } };

  test('wait for the task ahead, and are not overtaken in their lane', () => {
    expect(plan(4, [running('a'), queued('b', onA), queued('c', { lane: 'lane:b' })]).waits).toEqual({
      b: 'ahead a #1',
      c: 'lane b #2',
    });
    expect(plan(4, [ended('a'), queued('b', onA)]).start).toEqual(['b']);
  });

  test('wait out its quarantine too, since its work is not collected before', () => {
    expect(plan(4, [stuck('a'), queued('b', onA)]).waits).toEqual({ b: 'quarantine a #1' });
  });
});

describe('threads take turns', () => {
  const many = (): Task[] => Array.from({ length: 12 }, (_, n) => queued(`a${n}`));

  test("twelve tasks of one thread do not come before another's one", () => {
    const { start, waits } = plan(3, many(), [queued('b', { queuedAt: 5 })]);
    expect(start).toEqual(['a0', 'b', 'a1']);
    expect(waits.a2).toBe('slots 3 #1');
  });

  test('with a single slot, the thread that was just served goes to the back', () => {
    const threads = [[ended('a'), ...many()], [queued('c', { queuedAt: 6 })], [queued('b', { queuedAt: 5 })]];
    const { start, waits } = plan(1, ...threads);
    expect([start, waits.c, waits.a0]).toEqual([['b'], 'slots 1 #1', 'slots 1 #2']);
  });

  test('a thread with nothing running comes before one that has waited longer', () => {
    expect(plan(2, [running('a'), ...many()], [queued('b', { queuedAt: 5 })]).start).toEqual(['b']);
  });
});

describe('without git', () => {
  test.each([
    ['/notes', '/notes', false],
    ['/notes', '/notes/2030', false],
    ['/notes/2030', '/notes', false],
    ['/', '/notes', false],
    ['/notes', '/notes-old', true],
    ['/notes/a', '/notes/b', true],
  ])('%s and %s at once: %s', (a, b, together) => {
    const { waits } = plan(4, [running('a', folder(a))], [queued('b', folder(b))]);
    expect(waits).toEqual(together ? {} : { b: 'workspace a #1' });
  });

  test('a repository inside the folder is not held up, since its tasks run in lanes', () => {
    expect(plan(4, [running('a', folder('/notes'))], [queued('b', folder('/notes/app', true))]).start).toEqual(['b']);
  });

  test('later tasks in subfolders do not keep the whole folder busy for ever', () => {
    const waiting = [[queued('whole', folder('/n'))], [queued('y', { ...folder('/n/y'), queuedAt: 5 })]];
    expect(plan(4, [running('x', folder('/n/x'))], ...waiting).start).toEqual([]);
    expect(plan(4, [ended('x', folder('/n/x'))], ...waiting).start).toEqual(['whole']);
    expect(plan(4, [stuck('x', folder('/n/x'))], ...waiting).start).toEqual(['y']);
  });
});

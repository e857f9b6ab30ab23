import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { Task } from '../../src/model/task.ts';
import type { Turn } from '../../src/model/turn.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import * as transitions from '../../src/store/transitions.ts';
import { Disk, gather } from './disk.ts';
import { admit, anArtifact, aTask, aTurn, threadOf } from './records.ts';

const NOON = new Date(2030, 0, 15, 12).getTime();
const DAY = 86_400_000;

let disk: Disk;
let ledger: Ledger;

beforeEach(async () => {
  vi.useFakeTimers({ now: NOON });
  disk = new Disk();
  ledger = await disk.ledger();
});
afterEach(() => void vi.useRealTimers());

const done = (id: string, fields: Partial<Task> = {}): Task =>
  aTask(id, { state: 'succeeded', endedAt: NOON, ...fields });
const costing = (id: string, costUsd?: number, fields: Partial<Task> = {}): Task =>
  done(id, { runs: [{ usage: { costUsd } }], ...fields });
const stamp = (): Promise<number> => ledger.transaction(async (tx) => tx.stamp());
const firstIds = (turns: Turn[]): unknown[] => turns.map(({ tasks }) => tasks[0]?.id);

async function file(...tasks: Task[]): Promise<Turn> {
  const turn = aTurn('t', tasks, await stamp());
  await admit(ledger, turn);
  expect(await ledger.markShown(turn.id, 1)).toBe(true);
  return turn;
}

describe('a change', () => {
  test('is stored, counted and announced', async () => {
    const heard: number[] = [];
    ledger.subscribe(({ revision }) => heard.push(revision));
    await admit(ledger, aTurn('t', [aTask('a')]));
    await ledger.apply('a', transitions.start());
    expect(heard).toEqual([1, 2]);
    expect((await disk.ledger()).live()).toEqual(ledger.live());
    await expect(ledger.apply('a', transitions.addNotes([]))).resolves.toMatchObject({ state: 'running' });
  });

  test.each([true, 'landed'] as const)('that could not be committed leaves no trace (%s)', async (fault) => {
    const heard = vi.fn();
    ledger.subscribe(heard);
    disk.fault = () => fault;
    await expect(admit(ledger, aTurn('t', [aTask('a')]))).rejects.toThrow('the disk is full');
    expect([ledger.live(), heard.mock.calls]).toEqual([[], []]);
    disk.fault = undefined;
    await ledger.close();
    expect((await disk.ledger()).live()).toEqual([]);
  });

  test('that is reported holds in memory, and is stored once the disk is back', async () => {
    await admit(ledger, aTurn('t', [aTask('a')]));
    disk.fault = () => true;
    await ledger.apply('a', transitions.settle(undefined));
    await vi.advanceTimersByTimeAsync(60_000);
    expect((await ledger.findTask('a'))?.task.state).toBe('succeeded');
    disk.fault = undefined;
    await vi.advanceTimersByTimeAsync(60_000);
    expect((await (await disk.ledger()).findTask('a'))?.task.state).toBe('succeeded');
  });

  test('stands, and reaches the other listeners, when one of them throws', async () => {
    const heard = vi.fn();
    ledger.subscribe(vi.fn().mockImplementationOnce(() => JSON.parse('{')));
    ledger.subscribe(heard);
    await admit(ledger, aTurn('t', [aTask('a')]));
    await admit(ledger, aTurn('u', [aTask('b')]));
    expect([heard.mock.calls.length, disk.errors.length]).toEqual([2, 1]);
  });

  test('has a time of its own, even if the clock stands still or goes back', async () => {
    const stamps = [await stamp(), await stamp()];
    vi.setSystemTime(NOON - DAY);
    expect([...stamps, await stamp()]).toEqual([NOON, NOON + 1, NOON + 2]);
  });
});

describe('a transaction', () => {
  const startBoth = (fail?: Error) =>
    ledger.transaction(async (tx) => {
      await tx.apply('a', transitions.start());
      await tx.apply('b', transitions.start());
      await tx.apply('b', transitions.enterLane(undefined));
      if (fail) throw fail;
    });
  const phases = (of: Ledger) =>
    of
      .live()
      .map(({ revision, tasks }) => `${tasks[0]?.phase} ${revision}`)
      .sort();
  beforeEach(async () => {
    await admit(ledger, aTurn('t', [aTask('a')], 1));
    await admit(ledger, aTurn('u', [aTask('b')], 2));
  });

  test('changes several turns by one write, and each by one revision', async () => {
    const writes = vi.fn(() => false);
    disk.fault = (operation) => operation === 'set' && writes();
    await startBoth();
    expect([writes.mock.calls.length, phases(await disk.ledger())]).toEqual([1, ['preparing 2', 'working 2']]);
  });

  test('changes nothing if its work throws', async () => {
    await expect(startBoth(new Error('no'))).rejects.toThrow('no');
    expect([phases(ledger), phases(await disk.ledger())]).toEqual(Array(2).fill(['queued 1', 'queued 1']));
  });

  test('refuses a transition that does not fit the phase', async () => {
    await ledger.apply('a', transitions.start());
    await expect(ledger.apply('a', transitions.start())).rejects.toThrow('task a is preparing');
    await ledger.apply('b', transitions.cancel('ada'));
    await expect(ledger.apply('b', transitions.start())).rejects.toThrow('task b is done');
  });
});

describe('filing', () => {
  test('takes a turn out of what a restart reads, and leaves it findable', async () => {
    const { id } = await file(done('a'));
    ledger = await disk.ledger();
    expect(ledger.live()).toEqual([]);
    expect((await ledger.findTask('a'))?.turn.id).toBe(id);
    expect((await ledger.findRequest('request:a'))?.id).toBe(id);
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual(['a']);
    expect((await ledger.thread(threadOf('other'))).turns).toEqual([]);
    expect([await ledger.findTask('b'), await ledger.findRequest('b')]).toEqual([undefined, undefined]);
  });

  test.each([
    ['has changed since it was shown', done('a'), 0],
    ['has a live task', aTask('a'), 1],
    ['has a task in quarantine', done('a', { phase: 'working' }), 1],
    [
      'is being integrated',
      done('a', { artifact: anArtifact({ intent: { id: 'i', action: 'integrate', by: 'x' } }) }),
      1,
    ],
  ])('passes over a turn that %s', async (_name, task, revision) => {
    const turn = aTurn('t', [task]);
    await admit(ledger, turn);
    expect(await ledger.markShown(turn.id, revision)).toBe(false);
    expect(ledger.live()).toHaveLength(1);
  });

  test('happens again after a late change, and counts nothing twice', async () => {
    const { id } = await file(costing('a', 1, { artifact: anArtifact() }));
    expect(await gather(ledger.turns('pending'))).toHaveLength(1);
    await ledger.apply('a', transitions.discard('ada'));
    expect(await gather(ledger.turns('all'))).toMatchObject([{ revision: 2 }]);
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await ledger.markShown(id, 2)).toBe(true);
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await gather(ledger.turns('pending'))).toEqual([]);
  });

  test('needs nobody to have shown a turn that has no board, even one that the last process left', async () => {
    await admit(ledger, aTurn('t', [done('a')]));
    ledger = await disk.ledger(() => false);
    await admit(ledger, aTurn('u', [aTask('b')], 2));
    await stamp();
    expect(firstIds(ledger.live())).toEqual(['b']);
    await ledger.apply('b', transitions.cancel('ada'));
    await stamp();
    expect([ledger.live(), firstIds(await gather(ledger.turns('all')))]).toEqual([[], ['b', 'a']]);
  });

  test.each([1, 2, 3, 4, 5, 6, 7])('can be repeated after a crash at its write number %i', async (at) => {
    const turn = aTurn('t', [costing('a', 1, { artifact: anArtifact() })]);
    await admit(ledger, turn);
    let writes = 0;
    disk.fault = (operation) => operation !== 'get' && ++writes === at;
    await expect(ledger.markShown(turn.id, 1)).rejects.toThrow();
    ledger = await disk.ledger();
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await ledger.markShown(turn.id, 1)).toBe(true);
    expect(await ledger.spendToday()).toEqual({ usd: 1, known: 1, unknown: 0 });
    expect(await gather(ledger.turns('pending'))).toHaveLength(1);
    expect((await ledger.thread(turn.thread)).turns).toHaveLength(1);
    expect(await ledger.findRequest('request:a')).toBeDefined();
  });
});

describe('looking back', () => {
  test('lists live turns, then filed ones, each newest first', async () => {
    await admit(ledger, aTurn('u', [aTask('a')], await stamp()));
    for (const id of ['b', 'c']) await file(done(id));
    await admit(ledger, aTurn('v', [aTask('d')], await stamp()));
    expect(firstIds(await gather(ledger.turns('all')))).toEqual(['d', 'a', 'c', 'b']);
  });

  test('a long thread keeps its recent turns, and any with a pending artifact', async () => {
    await file(done('pending', { artifact: anArtifact() }));
    const ids = Array.from({ length: 23 }, (_, n) => `n${n}`);
    for (const id of ids) await file(done(id));
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual(['pending', ...ids.slice(-20)]);
  });

  test('it also keeps the last turns that decided which branch it owns', async () => {
    const delivery = { as: 'pr', branch: 'topic', commit: 'c' } as const;
    const pushes = Array.from({ length: 21 }, (_, n) => `push${n}`);
    for (const id of pushes) await file(done(id, { artifact: anArtifact({ state: 'integrated', delivery }) }));
    const ids = Array.from({ length: 21 }, (_, n) => `n${n}`);
    for (const id of ids) await file(done(id));
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual([...pushes.slice(1), ...ids.slice(1)]);
  });

  test("a thread's later choice survives the filing of an earlier turn", async () => {
    await ledger.transaction((tx) => tx.changeScope(threadOf('t'), { harness: { value: 'codex', at: NOON } }));
    await file(done('a'));
    expect((await ledger.thread(threadOf('t'))).scope.harness?.value).toBe('codex');
  });
});

describe("today's spend", () => {
  test('adds filed and live turns, and counts unknown costs apart', async () => {
    await file(costing('a', 1), costing('b'), done('never ran'));
    await admit(ledger, aTurn('u', [costing('c', 0.5, { state: 'running', endedAt: undefined })]));
    expect(await ledger.spendToday()).toEqual({ usd: 1.5, known: 2, unknown: 1 });
  });

  test('starts again at midnight, even in the middle of a turn', async () => {
    await file(costing('a', 1), costing('b', 2, { endedAt: NOON + DAY }));
    const spent = [];
    for (const day of [0, 1, 2]) {
      vi.setSystemTime(NOON + day * DAY);
      spent.push((await ledger.spendToday()).usd);
    }
    expect(spent).toEqual([1, 2, 0]);
  });
});

describe('damage', () => {
  test('to a live turn does not stop the start', async () => {
    const turn = aTurn('t', [aTask('a')]);
    await admit(ledger, turn);
    await admit(ledger, aTurn('u', [aTask('b')]));
    disk.damage(`live:${turn.id}`);
    expect(firstIds((await disk.ledger()).live())).toEqual(['b']);
  });

  test('to a filed turn costs only that turn, and its request does not look new', async () => {
    const { id } = await file(done('a', { artifact: anArtifact() }));
    await file(done('b', { artifact: anArtifact() }));
    disk.damage(`turns:${id}`);
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual(['b']);
    expect(firstIds(await gather(ledger.turns('pending')))).toEqual(['b']);
    await expect(ledger.findRequest('request:a')).rejects.toThrow('damaged');
  });

  test("to a thread's record or a day's total is mended from the turns", async () => {
    await file(costing('a', 1));
    disk.damage('scopes:%');
    disk.damage('days:%');
    expect((await ledger.spendToday()).usd).toBe(1);
    await file(costing('b', 2));
    disk.errors.length = 0;
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual(['a', 'b']);
    expect((await ledger.spendToday()).usd).toBe(3);
    expect(disk.errors).toEqual([]);
  });

  test('is not assumed when the disk merely fails', async () => {
    await file(done('a'));
    disk.fault = () => true;
    await expect(ledger.thread(threadOf('t'))).rejects.toThrow('the disk is full');
  });
});

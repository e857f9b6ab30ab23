import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { Task } from '../../src/model/task.ts';
import type { Turn } from '../../src/model/turn.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import { Disk, gather } from './disk.ts';
import { anArtifact, aTask, aTurn, threadOf } from './records.ts';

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
const firstIds = (turns: Turn[]): unknown[] => turns.map(({ tasks }) => tasks[0]?.id);

async function file(...tasks: Task[]): Promise<Turn> {
  const turn = aTurn('t', tasks, ledger.stamp());
  await ledger.commit(turn);
  expect(await ledger.retire(turn.id, 1)).toBe(true);
  return turn;
}

describe('a change', () => {
  test('is stored, counted and announced', async () => {
    const heard: number[] = [];
    ledger.on('change', ({ revision }) => heard.push(revision));
    await ledger.commit(aTurn('t', [aTask('a')]));
    await ledger.amend('a', 'report', (task) => ({ ...task, state: 'running' }));
    expect(heard).toEqual([1, 2]);
    expect((await disk.ledger()).live()).toEqual(ledger.live());
    await expect(ledger.amend('a', 'report', (task) => task)).resolves.toMatchObject({ state: 'running' });
  });

  test.each([true, 'landed'] as const)('that could not be committed leaves no trace (%s)', async (fault) => {
    const heard = vi.fn();
    ledger.on('change', heard);
    disk.fault = () => fault;
    await expect(ledger.commit(aTurn('t', [aTask('a')]))).rejects.toThrow('the disk is full');
    expect([ledger.live(), heard.mock.calls]).toEqual([[], []]);
    disk.fault = undefined;
    await ledger.close();
    expect((await disk.ledger()).live()).toEqual([]);
  });

  test('that is reported holds in memory, and is stored once the disk is back', async () => {
    await ledger.commit(aTurn('t', [aTask('a')]));
    disk.fault = () => true;
    await ledger.amend('a', 'report', () => done('a'));
    await vi.advanceTimersByTimeAsync(60_000);
    expect((await ledger.findTask('a'))?.task.state).toBe('succeeded');
    disk.fault = undefined;
    await vi.advanceTimersByTimeAsync(60_000);
    expect((await (await disk.ledger()).findTask('a'))?.task.state).toBe('succeeded');
  });

  test('stands, and reaches the other listeners, when one of them throws', async () => {
    const heard = vi.fn();
    ledger.once('change', () => JSON.parse('{'));
    ledger.on('change', heard);
    await ledger.commit(aTurn('t', [aTask('a')]));
    await ledger.commit(aTurn('u', [aTask('b')]));
    expect([heard.mock.calls.length, disk.errors.length]).toEqual([2, 1]);
  });

  test('has a time of its own, even if the clock stands still or goes back', () => {
    const stamps = [ledger.stamp(), ledger.stamp()];
    vi.setSystemTime(NOON - DAY);
    expect([...stamps, ledger.stamp()]).toEqual([NOON, NOON + 1, NOON + 2]);
  });
});

describe('retiring', () => {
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
    ['has a task in quarantine', done('a', { quarantined: true }), 1],
    [
      'is being integrated',
      done('a', { artifact: anArtifact({ intent: { id: 'i', action: 'integrate', by: 'x' } }) }),
      1,
    ],
  ])('passes over a turn that %s', async (_name, task, revision) => {
    const turn = aTurn('t', [task]);
    await ledger.commit(turn);
    expect(await ledger.retire(turn.id, revision)).toBe(false);
    expect(ledger.live()).toHaveLength(1);
  });

  test('happens again after a late change, and counts nothing twice', async () => {
    const { id } = await file(costing('a', 1, { artifact: anArtifact() }));
    expect(await gather(ledger.turns('pending'))).toHaveLength(1);
    await ledger.amend('a', 'commit', (task) => ({ ...task, artifact: anArtifact({ state: 'discarded' }) }));
    expect(await gather(ledger.turns('all'))).toMatchObject([{ revision: 2 }]);
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await ledger.retire(id, 2)).toBe(true);
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await gather(ledger.turns('pending'))).toEqual([]);
  });

  test.each([1, 2, 3, 4, 5, 6, 7])('can be repeated after a crash at its write number %i', async (at) => {
    const turn = aTurn('t', [costing('a', 1, { artifact: anArtifact() })]);
    await ledger.commit(turn);
    let writes = 0;
    disk.fault = (operation) => operation !== 'get' && ++writes === at;
    await expect(ledger.retire(turn.id, 1)).rejects.toThrow();
    ledger = await disk.ledger();
    expect((await ledger.spendToday()).usd).toBe(1);
    expect(await ledger.retire(turn.id, 1)).toBe(true);
    expect(await ledger.spendToday()).toEqual({ usd: 1, known: 1, unknown: 0 });
    expect(await gather(ledger.turns('pending'))).toHaveLength(1);
    expect((await ledger.thread(turn.thread)).turns).toHaveLength(1);
    expect(await ledger.findRequest('request:a')).toBeDefined();
  });
});

describe('looking back', () => {
  test('lists live turns, then filed ones, each newest first', async () => {
    await ledger.commit(aTurn('u', [aTask('a')], ledger.stamp()));
    for (const id of ['b', 'c']) await file(done(id));
    await ledger.commit(aTurn('v', [aTask('d')], ledger.stamp()));
    expect(firstIds(await gather(ledger.turns('all')))).toEqual(['d', 'a', 'c', 'b']);
  });

  test('a long thread keeps its recent turns, and any with a pending artifact', async () => {
    await file(done('pending', { artifact: anArtifact() }));
    const ids = Array.from({ length: 23 }, (_, n) => `n${n}`);
    for (const id of ids) await file(done(id));
    expect(firstIds((await ledger.thread(threadOf('t'))).turns)).toEqual(['pending', ...ids.slice(-20)]);
  });

  test("a thread's later choice survives the filing of an earlier turn", async () => {
    await ledger.changeScope(threadOf('t'), { harness: { value: 'codex', at: NOON } });
    await file(done('a'));
    expect((await ledger.thread(threadOf('t'))).scope.harness?.value).toBe('codex');
  });
});

describe("today's spend", () => {
  test('adds filed and live turns, and counts unknown costs apart', async () => {
    await file(costing('a', 1), costing('b'), done('never ran'));
    await ledger.commit(aTurn('u', [costing('c', 0.5, { state: 'running', endedAt: undefined })]));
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
    await ledger.commit(turn);
    await ledger.commit(aTurn('u', [aTask('b')]));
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

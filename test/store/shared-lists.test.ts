import { beforeEach, expect, test } from 'vitest';
import type { Task } from '../../src/model/task.ts';
import type { Turn } from '../../src/model/turn.ts';
import { Archive } from '../../src/store/archive.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import * as transitions from '../../src/store/transitions.ts';
import { Disk, gather } from './disk.ts';
import { admit, anArtifact, aTask, aTurn } from './records.ts';

let disk: Disk;
let ledger: Ledger;

beforeEach(async () => {
  disk = new Disk();
  ledger = await disk.ledger();
});

/** Each turn builds on the last, adds a file, changes another, and stops short. */
function lineOf(length: number): Turn[] {
  const tasks: Task[] = [];
  for (let n = 0; n < length; n++) {
    const [id, last] = [`t${1000 + n}`, tasks.at(-1)];
    const step = last ? [{ task: last.id, group: last.group, commit: last.id.repeat(8) }] : [];
    const ancestors = [...step, ...(last?.origin?.ancestors ?? [])];
    const unfinished = ancestors.map(({ task }) => task).reverse();
    const files = [
      { path: 'CHANGES', added: n, removed: 0 },
      ...(last?.artifact?.files.slice(1) ?? []),
      { path: `src/${(n * 7919) % 1000}.ts`, added: 1, removed: 0 },
    ].sort((a, b) => (a.path < b.path ? -1 : 1));
    const origin = { checkpoint: { commit: 'c' }, ancestors, unfinished, worktree: '/lane' };
    tasks.push(aTask(id, { state: 'failed', origin, artifact: anArtifact({ files, state: 'superseded' }) }));
  }
  return tasks.map((task, n) => aTurn('t', [task], n + 1));
}

async function file(turns: readonly Turn[]): Promise<void> {
  for (const turn of turns) await ledger.markShown(turn.id, (await admit(ledger, turn)).revision);
}

const tasksIn = (turns: readonly Turn[]): Task[] => turns.flatMap(({ tasks }) => tasks);
const storedTasks = async (): Promise<Task[]> => tasksIn(await gather((await disk.ledger()).turns('all'))).reverse();
const listKeys = () => disk.sql("SELECT key FROM keyv WHERE key LIKE '%list%'");

test('twice the follow-ups store and write about twice the bytes, and read back whole', async () => {
  disk.sql('CREATE TABLE written AS SELECT 0 AS bytes');
  disk.sql('CREATE TRIGGER t AFTER INSERT ON keyv BEGIN UPDATE written SET bytes = bytes + length(NEW.value); END');
  const sizes = () =>
    ['sum(length(key || value)) FROM keyv', 'bytes FROM written'].map((of) => Number(disk.sql(`SELECT ${of}`)));
  const turns = lineOf(200);
  await file(turns.slice(0, 100));
  const [stored = 0, written = 0] = sizes();
  ledger = await disk.ledger();
  await file(turns.slice(100));
  expect(sizes()[0]).toBeLessThan(stored * 2.2);
  expect(sizes()[1]).toBeLessThan(written * 2.2);
  expect(await storedTasks()).toEqual(tasksIn(turns));
});

test('a late change to a list leaves the follow-ups as they were, and outlasts a crash', async () => {
  const turns = lineOf(20);
  await file(turns);
  const files = Array.from({ length: 12 }, (_, n) => ({ path: `by-hand/${n % 11}`, added: 2, removed: 1 }));
  const edited = await ledger.apply('t1016', transitions.addHandEdits({ commit: 'h', tree: 'h', files }, []));
  expect(await storedTasks()).toEqual([...tasksIn(turns).filter(({ id }) => id !== edited.id), edited]);
});

test.each(['live:%', 'lists-%'])('a turn and its lists are stored together or not at all, if %s fails', async (key) => {
  const turns = lineOf(20);
  await file(turns.slice(0, -1));
  const before = disk.sql('SELECT key || value FROM keyv');
  disk.sql(`CREATE TRIGGER cut BEFORE INSERT ON keyv WHEN NEW.key LIKE '${key}' BEGIN SELECT RAISE(FAIL, 'cut'); END`);
  await expect(file(turns.slice(-1))).rejects.toThrow('cut');
  expect(disk.sql('SELECT key || value FROM keyv')).toEqual(before);
  disk.sql('DROP TRIGGER cut');
  await file(turns.slice(-1));
  expect(await storedTasks()).toEqual(tasksIn(turns));
});

test('lists stay while any turn uses them, even a live one, and go with the last', async () => {
  const turns = lineOf(20);
  const [old, newest] = [turns.slice(0, -1), turns.at(-1) as Turn];
  await file(old);
  await admit(ledger, newest);
  await new Archive(await disk.open(), disk.log).remove(old, 0);
  expect(await storedTasks()).toEqual(newest.tasks);
  await (await disk.ledger()).markShown(newest.id, 1);
  await new Archive(await disk.open(), disk.log).remove([newest], 0);
  expect([listKeys(), disk.errors]).toEqual([[], []]);
});

test('a turn whose list is damaged is never read with a shorter one, and later turns are stored whole', async () => {
  const turns = lineOf(20);
  await file(turns.slice(0, 15));
  disk.damage('lists-%');
  await file(turns.slice(15));
  expect(await storedTasks()).toEqual(tasksIn([...turns.slice(0, 7), ...turns.slice(15)]));
  expect(disk.errors).toContain('went on without a damaged record');
});

test('turns of format 2 hold their own lists, and can be built on', async () => {
  const turns = lineOf(20);
  const put = (key: string, value: unknown) =>
    disk.sql('INSERT OR REPLACE INTO keyv VALUES (?, ?)', key, JSON.stringify({ value }));
  put('meta:store', { format: 2, installation: 'old' });
  for (const turn of turns.slice(0, 15)) put(`turns:${turn.id}`, turn);
  ledger = await disk.ledger();
  await file(turns.slice(15));
  expect(await storedTasks()).toEqual(tasksIn(turns));
  expect(disk.sql("SELECT value FROM keyv WHERE key = 'meta:store'")).toEqual([
    '{"value":{"format":3,"installation":"old"}}',
  ]);
});

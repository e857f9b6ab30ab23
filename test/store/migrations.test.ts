import { expect, test } from 'vitest';
import { dayOf } from '../../src/model/spend.ts';
import { isQuarantined } from '../../src/model/task.ts';
import { Disk, gather } from './disk.ts';
import { anArtifact, aTask, aTurn } from './records.ts';

// test/e2e/released.test.ts opens a real data folder of format 1. These are the states that only a kill leaves in one.

const origin = { checkpoint: { commit: 'c' }, ancestors: [], worktree: '/lane' };
const running = { state: 'running', origin, runs: [{ usage: {} }] };

function turnOfFormat1(id: string, fields: object, startedAt = 1) {
  const { phase: _phase, ...task } = aTask(id);
  return aTurn(id, [{ ...task, ...fields }], startedAt);
}

async function storeOfFormat1(records: Record<string, unknown>): Promise<Disk> {
  const disk = new Disk();
  await disk.open();
  for (const [key, value] of Object.entries({ 'meta:store': { format: 1, installation: 'old' }, ...records })) {
    disk.sql('INSERT OR REPLACE INTO keyv VALUES (?, ?)', key, JSON.stringify({ value }));
  }
  return disk;
}

test.each([
  ['was queued', {}, { phase: 'queued' }],
  ['had no lane yet', { state: 'running' }, { phase: 'preparing' }],
  ['was at work', running, { phase: 'working' }],
  ['was at work without git', { ...running, origin: undefined }, { phase: 'working' }],
  ['had answered', { ...running, answer: '' }, { phase: 'collecting', failure: undefined }],
  ['had failed', { ...running, answer: '', problem: { code: 'rate_limited' } }, { failure: { code: 'rate_limited' } }],
  ['was verifying', { ...running, answer: 'ok', artifact: anArtifact() }, { phase: 'verifying', failure: undefined }],
  ['was stopped and collected', { ...running, artifact: anArtifact() }, { failure: { code: 'bot_stopped' } }],
  ['had reached its coordinator', { state: 'succeeded', delivered: true }, { phase: 'done', resultRead: true }],
])('a task of format 1 that %s goes on from there', async (_name, fields, expected) => {
  const turn = turnOfFormat1('a', fields);
  const ledger = await (await storeOfFormat1({ [`live:${turn.id}`]: turn })).ledger();
  expect({ failure: undefined, ...(await ledger.findTask('a'))?.task }).toMatchObject(expected);
});

test('a quarantine and a conflict are kept', async () => {
  const conflict = { code: 'conflict', files: ['a.txt'] };
  const artifact = { ...anArtifact(), decisions: [{ action: 'integrate', by: 'ada', at: 2, obstacle: conflict }] };
  const held = turnOfFormat1('a', { ...running, state: 'interrupted', quarantined: true });
  const filed = turnOfFormat1('b', { state: 'succeeded', artifact }, 2);
  const ledger = await (await storeOfFormat1({ [`live:${held.id}`]: held, [`turns:${filed.id}`]: filed })).ledger();
  const [a, b] = (await gather(ledger.turns('all'))).flatMap(({ tasks }) => tasks);
  expect([isQuarantined(a), isQuarantined(b), b.artifact?.decisions[0]?.failure]).toEqual([true, false, conflict]);
});

test('a cost that was counted just before a kill is not counted again', async () => {
  const turn = turnOfFormat1('a', { state: 'succeeded', endedAt: Date.now(), runs: [{ usage: { costUsd: 1 } }] });
  const day = { usd: 1, known: 1, unknown: 0, counted: [turn.id] };
  const ledger = await (
    await storeOfFormat1({ [`live:${turn.id}`]: turn, [`days:${dayOf(Date.now())}`]: day })
  ).ledger();
  expect(await ledger.markShown(turn.id, turn.revision)).toBe(true);
  expect((await ledger.spendToday()).usd).toBe(1);
});

test('a migration that is cut short is refused by the older release, and finished at the next start', async () => {
  const failed = { state: 'failed', problem: { code: 'rate_limited' } };
  const turns = Array.from({ length: 510 }, (_, n) => turnOfFormat1(`t${n}`, failed, n + 1));
  const disk = await storeOfFormat1({ 'turns:damaged': 7 });
  const rows = JSON.stringify(turns.map((value) => [`turns:${value.id}`, JSON.stringify({ value })]));
  disk.sql("INSERT INTO keyv SELECT value ->> '$[0]', value ->> '$[1]' FROM json_each(?)", rows);
  const last = `turns:${turns[0]?.id}`;
  disk.sql(`CREATE TRIGGER cut BEFORE INSERT ON keyv WHEN NEW.key = '${last}' BEGIN SELECT RAISE(FAIL, 'cut'); END`);
  await expect(disk.open()).rejects.toThrow('cut');
  expect(disk.sql("SELECT value ->> '$.value.format' FROM keyv WHERE key = 'meta:store'")).toEqual([3]);
  expect(disk.sql(`SELECT count(*) FROM keyv WHERE value LIKE '%"phase"%'`)).toEqual([500]);

  disk.sql('DROP TRIGGER cut');
  expect((await disk.open()).installation).toBe('old');
  const tasks = (await gather((await disk.ledger()).turns('all'))).flatMap((turn) => turn.tasks);
  expect(tasks.map(({ phase, failure }) => `${phase} ${failure?.code}`)).toEqual(turns.map(() => 'done rate_limited'));
  expect(disk.sql("SELECT value FROM keyv WHERE key = 'turns:damaged'")).toEqual(['{"value":7}']);
});

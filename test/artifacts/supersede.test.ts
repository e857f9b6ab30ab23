import { expect, test } from 'vitest';
import { builderOn, losingCandidates } from '../../src/artifacts/supersede.ts';
import type { Task } from '../../src/model/task.ts';
import { BOB, MINUTE, openRig, type Rig } from '../delegation/rig.ts';
import { anArtifact } from '../store/records.ts';

const stateOf = async (rig: Rig, task: Task): Promise<unknown> => (await rig.now(task)).artifact?.state;
const losersTo = (rig: Rig, winner: Task): string[] =>
  losingCandidates(rig.tasks(), [winner]).map(({ task }) => task.id);

test('a follow-up that succeeds replaces what it built on, even in a filed turn', async () => {
  const rig = await openRig();
  const a = await rig.deliver(await rig.ask());
  await rig.retire();
  const b = await rig.deliver(await rig.ask());
  expect((await rig.now(a)).artifact).toMatchObject({
    state: 'superseded',
    supersededBy: { task: b.id, as: 'follow_up' },
  });
  expect(b.artifact?.state).toBe('pending');
});

test("it replaces nothing if it failed, changed nothing, or is a colleague's", async () => {
  const rig = await openRig();
  const a = await rig.deliver(await rig.ask());
  await rig.end(await rig.ask());
  await rig.deliver(await rig.ask(), 'harness_failed');
  await rig.deliver(await rig.ask({ on: a.id }, { actor: BOB }));
  expect(await stateOf(rig, a)).toBe('pending');
});

test("a fan-out's winner outvotes the other candidates and their follow-ups, but not unrelated work", async () => {
  const rig = await openRig();
  const [a, b] = await rig.fanOut('claude', 'codex');
  const winner = await rig.deliver(a);
  await rig.deliver(b);
  await rig.deliver(await rig.askOf('amp', { fresh: true }));
  expect(losersTo(rig, winner)).toEqual([b.id]);

  const followUp = await rig.askOf('codex');
  expect(losersTo(rig, winner)).toEqual([]);
  await rig.deliver(followUp);
  expect(losersTo(rig, winner)).toEqual([followUp.id]);
});

test('a candidate that finishes after another was integrated has lost, but a retry asked for later has not', async () => {
  const rig = await openRig();
  const [a, b, c] = (await rig.fanOut('claude', 'codex', 'amp')) as [Task, Task, Task];
  await rig.end(c, 'harness_failed');
  await rig.decide(await rig.deliver(a), 'integrate');
  expect((await rig.deliver(b)).artifact?.supersededBy).toEqual({ task: a.id, as: 'rival' });
  expect((await rig.deliver(await rig.retry(c))).artifact?.state).toBe('pending');
});

test('so has one whose work is collected when its quarantine ends', async () => {
  const rig = await openRig();
  const [a, b] = await rig.fanOut('claude', 'codex');
  await rig.end(b, 'exit_unconfirmed', { phase: 'working' });
  await rig.decide(await rig.deliver(a), 'integrate');
  rig.runner.survivors.clear();
  rig.runner.salvage = async ({ task }) => {
    await rig.runner.record(task.id, { phase: 'verifying', artifact: anArtifact() });
    return task.failure;
  };
  await rig.pass(MINUTE);
  expect(await stateOf(rig, b)).toBe('superseded');
});

test('an artifact is built on for as long as a live task leads back to it', async () => {
  const rig = await openRig();
  const a = await rig.deliver(await rig.ask());
  const [b, c] = [await rig.ask(), await rig.ask()];
  expect(builderOn(a, rig.tasks())?.id).toBe(b.id);
  await rig.end(b);
  expect(builderOn(a, rig.tasks())?.id).toBe(c.id);
  await rig.end(c);
  expect(builderOn(a, rig.tasks())).toBeUndefined();
});

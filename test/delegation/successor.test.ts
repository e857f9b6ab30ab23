import { expect, test } from 'vitest';
import { ADMIN, openRig, Rig } from './rig.ts';

const summary = (rig: Rig) =>
  rig.tasks().map(({ harness, state, retryFor }) => [harness, state, retryFor].join(' ').trim());
const running = (rig: Rig) => rig.tasks().find(({ state }) => state === 'running');
const kill = (rig: Rig, before?: (next: Rig) => void) => Rig.open(rig.config, rig.disk, { before });

test('out of quota, each fallback goes on in turn, and follow-ups wait for whichever has the work', async () => {
  const rig = await openRig({ defaults: { fallback: ['claude', 'codex', 'amp'] } });
  const first = await rig.askOf('claude', { model: 'opus' });
  const followUp = await rig.askOf('claude');
  await rig.deliver(first, 'rate_limited');
  expect(running(rig)).toMatchObject({ harness: 'codex', base: { task: first.id }, brief: { model: undefined } });
  await rig.end(running(rig), 'not_logged_in');
  const last = running(rig);
  expect(last).toMatchObject({ harness: 'amp', retryFor: 'quota' });
  expect((await rig.now(followUp)).base).toEqual({ task: last.id, mustSucceed: true });
  await rig.end(last, 'rate_limited');
  expect(summary(rig)).toEqual(['claude failed', 'codex failed quota', 'amp failed quota', 'claude cancelled']);
});

test('a fallback is no second candidate of a fan-out that has it already, and other failures have none', async () => {
  const rig = await openRig({ defaults: { fallback: ['codex'] } });
  const [claude, codex] = await rig.fanOut('claude', 'codex');
  await rig.end(claude, 'rate_limited');
  await rig.end(codex);
  await rig.end(await rig.askOf('claude'), 'not_logged_in');
  expect(summary(rig)).toEqual(['claude failed', 'codex succeeded', 'claude failed']);
});

test('two candidates that are out of quota do not fall back on the same harness', async () => {
  const rig = await openRig({ defaults: { fallback: ['amp'] } });
  for (const task of await rig.fanOut('claude', 'codex')) await rig.end(task, 'rate_limited');
  expect(summary(rig)).toEqual(['claude failed', 'amp running quota', 'codex failed']);
});

test('a task is resumed after two restarts and not after a third, and its follow-up waits meanwhile', async () => {
  let rig = await openRig({ resumeAfterRestart: true });
  await rig.ask();
  await rig.ask();
  rig = await kill(await kill(rig));
  expect(summary(rig)).toEqual([
    'claude interrupted',
    'claude interrupted restart',
    'claude running restart',
    'claude queued',
  ]);
  rig = await kill(rig);
  expect(summary(rig).slice(2)).toEqual(['claude interrupted restart', 'claude cancelled']);
});

test('a resumed task waits until its old processes have gone', async () => {
  let rig = await openRig({ resumeAfterRestart: true });
  const { id } = await rig.ask();
  rig = await kill(rig, (next) => next.runner.survivors.add(id));
  await rig.pass(5000);
  expect(summary(rig)).toEqual(['claude interrupted', 'claude queued restart']);
  rig.runner.survivors.clear();
  await rig.pass(30_000);
  expect(summary(rig)).toEqual(['claude interrupted', 'claude running restart']);
});

test.each([
  ['without the key', {}, {}, false],
  ['if it was cancelled', { resumeAfterRestart: true }, {}, true],
  ['if it ran with danger', { resumeAfterRestart: true, allowDangerous: true }, { danger: true }, false],
])('nothing is resumed %s', async (_, settings, request, isCancelled) => {
  const rig = await openRig(settings);
  const task = await rig.ask(request, { actor: ADMIN });
  if (isCancelled) await rig.cancel(task);
  expect((await kill(rig)).tasks()).toHaveLength(1);
});

test('a successor has what is left of the budget, and with none left there is no successor', async () => {
  const rig = await openRig({ defaults: { fallback: ['codex', 'amp'] } });
  const spending = (costUsd: number) => ({ runs: [{ usage: { costUsd } }] });
  await rig.end(await rig.askOf('claude', { budgetUsd: 2 }), 'rate_limited', spending(1.5));
  expect(running(rig).brief.budgetUsd).toBe(0.5);
  await rig.end(running(rig), 'rate_limited', spending(0.5));
  expect(summary(rig)).toEqual(['claude failed', 'codex failed quota']);
});

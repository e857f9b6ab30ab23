import { describe, expect, test, vi } from 'vitest';
import { isQuarantined, type Task } from '../../src/model/task.ts';
import { configOf, MINUTE, openRig, Rig, refusalOf } from './rig.ts';

const ONE_SLOT = { limits: { concurrent: 1 } };
const OTHER = { thread: 'other' };
const cost = (costUsd?: number): Partial<Task> => ({ runs: [{ usage: { costUsd } }] });

test('a queued task says why it waits, and starts when the slot is free', async () => {
  const rig = await openRig(ONE_SLOT);
  const [a, b] = await rig.fanOut('claude', 'codex');
  expect(rig.monitor.wait(b.id)).toEqual({ why: { kind: 'slots', cap: 1 }, place: 1 });
  await rig.end(a);
  expect(await rig.states(a, b)).toEqual(['succeeded', 'running']);
  expect(rig.monitor.wait(b.id)).toBeUndefined();
});

test('a run that throws fails its task and frees its slot', async () => {
  const rig = await openRig(ONE_SLOT);
  const [a, b] = await rig.fanOut('claude', 'codex');
  rig.runner.runs.get(a.id)?.reject(new Error('oops'));
  await rig.rest();
  expect(await rig.states(a, b)).toEqual(['failed: internal', 'running']);
});

test('queueTimeout ends each waiting task at its own time, and no running one', async () => {
  const rig = await openRig(ONE_SLOT);
  const [a, b] = await rig.fanOut('claude', 'codex');
  await rig.pass(30 * MINUTE);
  const c = await rig.ask({}, OTHER);
  await rig.pass(29 * MINUTE);
  expect(await rig.states(b, c)).toEqual(['queued', 'queued']);
  await rig.pass(2 * MINUTE);
  expect(await rig.states(b, c)).toEqual(['timed_out: queue_timeout', 'queued']);
  await rig.pass(30 * MINUTE);
  expect(await rig.states(a, c)).toEqual(['running', 'timed_out: queue_timeout']);
  await rig.end(a);
  expect(rig.runner.started).toEqual([a.id]);
});

describe('cancel', () => {
  test('ends a queued task at once, and a running one when its run has ended', async () => {
    const rig = await openRig(ONE_SLOT);
    const [a, b] = await rig.fanOut('claude', 'codex');
    const c = await rig.ask({}, OTHER);
    await rig.cancel(a, b);
    expect(await rig.states(a, b, c)).toEqual(['running', 'cancelled: cancelled', 'queued']);
    expect(await rig.end(a)).toMatchObject({ state: 'cancelled', cancelledBy: 'ada' });
    expect(rig.runner.started).toEqual([a.id, c.id]);
    expect(await rig.running.cancel([a.id, b.id, 'none'], 'bob')).toEqual([]);
  });

  test('works while the disk fails', async () => {
    const rig = await openRig(ONE_SLOT);
    const [a, b] = await rig.fanOut('claude', 'codex');
    rig.disk.fault = () => true;
    await rig.cancel(a, b);
    await rig.end(a);
    expect(await rig.states(a, b)).toEqual(['cancelled: cancelled', 'cancelled: cancelled']);
  });
});

test.each(['harness_failed', 'cancelled', 'idle_timeout', 'exit_unconfirmed'] as const)(
  'after %s, the whole chain of follow-ups does not start',
  async (code) => {
    const rig = await openRig();
    const [a, b, c] = [await rig.ask(), await rig.ask(), await rig.ask()];
    const fresh = await rig.askOf('codex', { fresh: true });
    await rig.end(a, code);
    expect((await rig.now(b)).failure).toEqual({ code: 'ahead_failed', detail: a.id });
    expect((await rig.now(c)).failure).toEqual({ code: 'ahead_failed', detail: b.id });
    expect(rig.runner.started).toEqual([a.id, fresh.id]);
  },
);

test('a task whose start cannot be stored does not run', async () => {
  const rig = await openRig(ONE_SLOT);
  const [a, b] = await rig.fanOut('claude', 'codex');
  rig.disk.fault = (operation) => operation === 'set';
  await rig.end(a);
  expect(await rig.states(a, b)).toEqual(['succeeded', 'failed: storage_failed']);
  expect(rig.runner.started).toEqual([a.id]);
});

describe('quarantine', () => {
  test('holds the lane until the process is gone, and then lifts by itself', async () => {
    const rig = await openRig();
    const a = await rig.ask();
    expect(await rig.end(a, 'exit_unconfirmed')).toMatchObject({ state: 'interrupted' });
    expect(isQuarantined(await rig.now(a))).toBe(true);
    const b = await rig.ask();
    await rig.pass(10 * MINUTE);
    expect(rig.monitor.wait(b.id)?.why).toEqual({ kind: 'quarantine', task: a.id });
    rig.runner.survivors.clear();
    await rig.pass(MINUTE);
    expect(await rig.states(a, b)).toEqual(['interrupted: exit_unconfirmed', 'running']);
    expect(isQuarantined(await rig.now(a))).toBe(false);
  });

  test('outlasts a check that fails', async () => {
    const rig = await openRig();
    const a = await rig.ask();
    vi.spyOn(rig.runner, 'stopProcesses').mockRejectedValueOnce(new Error('no ps'));
    await rig.end(a, 'exit_unconfirmed');
    await rig.pass(MINUTE);
    expect(isQuarantined(await rig.now(a))).toBe(true);
    rig.runner.survivors.clear();
    await rig.pass(MINUTE);
    expect(isQuarantined(await rig.now(a))).toBe(false);
  });
});

describe('dailyBudgetUsd', () => {
  const limits = { concurrent: 2, dailyBudgetUsd: 1 };

  test('once spent, stops queued and new tasks until the next day, and lets running ones go on', async () => {
    const rig = await openRig({ limits });
    const [a, b] = await rig.fanOut('claude', 'codex');
    const c = await rig.ask({}, OTHER);
    await rig.end(a, undefined, cost(1));
    expect(await rig.states(b, c)).toEqual(['running', 'failed: daily_budget']);
    await rig.end(b);
    await rig.retire();
    expect(await refusalOf(rig.submit())).toContain("limit: Today's budget is spent ($1.00 of $1.00");
    await rig.pass(24 * 60 * MINUTE);
    expect(await rig.states(await rig.ask())).toEqual(['running']);
  });

  test('counts only what was reported', async () => {
    const rig = await openRig({ limits });
    for (const usd of [0.99, undefined]) await rig.end(await rig.ask(), undefined, cost(usd));
    expect(await rig.states(await rig.ask())).toEqual(['running']);
  });

  test('starts nothing while the spend cannot be read, and tries again', async () => {
    const rig = await openRig({ limits: { ...limits, concurrent: 1 } });
    const [a, b] = await rig.fanOut('claude', 'codex');
    rig.disk.fault = (_operation, collection) => collection === 'days';
    await rig.end(a);
    expect(await rig.states(b)).toEqual(['queued']);
    rig.disk.fault = undefined;
    await rig.pass(MINUTE);
    expect(await rig.states(b)).toEqual(['running']);
  });
});

describe('a restart', () => {
  test('after a stop finds running tasks interrupted, and starts the queued ones', async () => {
    const rig = await openRig(ONE_SLOT);
    const [a, b] = await rig.fanOut('claude', 'codex');
    const stopped = rig.dispatcher.stop();
    await rig.rest();
    await Promise.all([rig.end(a), stopped]);
    expect(await rig.states(a, b)).toEqual(['interrupted: bot_stopped', 'queued']);
    expect((await Rig.open(rig.config, rig.disk)).runner.started).toEqual([b.id]);
  });

  test('after a crash settles each task by what is on record, and runs none again', async () => {
    const rig = await openRig({ limits: { concurrent: 5 } });
    const ask = (thread: string): Promise<Task> => rig.ask({}, { thread });
    const [a, b, c, d, e] = await Promise.all([ask('a'), ask('b'), ask('c'), ask('d'), ask('e')]);
    await rig.cancel(b);
    await rig.runner.record(c.id, { phase: 'collecting', answer: 'done' });
    const next = await Rig.open(rig.config, rig.disk, {
      before({ runner }) {
        runner.stopProcesses = async ({ task: { id } }) =>
          id === e.id ? Promise.reject(new Error('no ps')) : id !== d.id;
      },
    });
    expect(await next.states(a, b, c, d, e)).toEqual([
      'interrupted: bot_stopped',
      'cancelled: cancelled',
      'succeeded',
      'interrupted: exit_unconfirmed',
      'interrupted: exit_unconfirmed',
    ]);
    expect(next.runner.started).toEqual([]);

    const third = await Rig.open(rig.config, rig.disk);
    await third.pass(MINUTE);
    expect(third.tasks().filter(isQuarantined)).toEqual([]);
  });

  test("without a task's platform leaves it queued", async () => {
    const rig = await openRig(ONE_SLOT);
    const [, b] = await rig.fanOut('claude', 'codex');
    expect(await (await Rig.open(rig.config, rig.disk, { platform: 'web' })).states(b)).toEqual(['queued']);
  });
});

test('a replaced config applies from the next request on, and leaves running tasks alone', async () => {
  const rig = await openRig(ONE_SLOT);
  const a = await rig.ask();
  rig.config = configOf({ limits: { concurrent: 2, objectiveChars: 10 } });
  expect(await rig.states(a, await rig.ask({}, OTHER))).toEqual(['running', 'running']);
  expect(await refusalOf(rig.submit({ objective: 'far too many words' }))).toContain('a task may have 10');
});

test('a start that cannot be stored fails that task, and not one that is admitted meanwhile', async () => {
  const rig = await openRig();
  let writes = 0;
  rig.disk.fault = (operation) => operation === 'set' && ++writes === 2;
  const [a, b] = await Promise.all([rig.ask(), rig.ask({}, OTHER)]);
  expect(await rig.states(a, b)).toEqual(['failed: storage_failed', 'running']);
});

import { describe, expect, test } from 'vitest';
import { TASK_ID } from '../../../src/model/task.ts';
import { ADMIN, configOf, MINUTE, openRig, Rig, refusalOf } from '../rig.ts';

test('a request opens a turn, the next joins it, and one after its end opens another', async () => {
  const rig = await openRig();
  const first = await rig.submit();
  const second = await rig.submit({ harnesses: ['codex'] });
  expect([first.how, first.turn.revision, second.how, second.turn.id]).toEqual(['opened', 1, 'joined', first.turn.id]);
  expect(first.tasks[0]?.id).toMatch(TASK_ID);
  expect((await rig.submit({}, { thread: 'other' })).how).toBe('opened');
  await rig.rest();
  for (const task of second.turn.tasks) await rig.end(task);
  expect((await rig.submit()).how).toBe('opened');
});

test("a slow look for harnesses keeps its thread's order, and holds up no other thread", async () => {
  const rig = await openRig();
  rig.detection = new Promise((resolve) => setTimeout(resolve, MINUTE));
  const [slow, next] = [rig.submit({ harnesses: 'all' }), rig.submit({ harnesses: ['claude'] })];
  await rig.askOf('claude', {}, { thread: 'other' });
  await rig.pass(MINUTE);
  expect([(await slow).how, (await next).how]).toEqual(['opened', 'joined']);
});

describe('tasksPerTurn', () => {
  const limits = { tasksPerTurn: 5 };

  test('is not overdrawn by simultaneous requests, each of which gets all its rows or none', async () => {
    const rig = await openRig({ limits });
    const outcomes = await Promise.allSettled(
      Array.from({ length: 10 }, () => rig.submit({ harnesses: ['claude', 'amp'] })),
    );
    expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(2);
    expect(rig.tasks()).toHaveLength(4);
  });

  test('counts cancelled tasks and retries too', async () => {
    const rig = await openRig({ limits });
    await rig.ask();
    for (let n = 0; n < 3; n++) await rig.cancel(await rig.ask());
    const last = await rig.ask();
    await rig.cancel(last);
    expect(await refusalOf(rig.submit())).toMatch(/^limit: A board holds 5 tasks .* would make 6/);
    expect(await refusalOf(rig.retry(last))).toMatch(/^limit/);
  });
});

describe('a replay', () => {
  test('gets the task that it has: at once, after the end, and after a restart', async () => {
    const rig = await openRig({ limits: { tasksPerTurn: 1 } });
    const from = { key: 'same' };
    const together = await Promise.all([rig.submit({}, from), rig.submit({}, from)]);
    expect(together.map(({ how }) => how)).toEqual(['opened', 'replayed']);
    const task = await rig.end(await rig.ask({}, from));
    await rig.retire();
    const next = await Rig.open(rig.config, rig.disk);
    expect(await next.ask({}, from)).toEqual(task);
    expect([rig.runner.started, next.runner.started]).toEqual([[task.id], []]);
  });

  test('of a Retry gets the first retry', async () => {
    const rig = await openRig();
    const failed = await rig.end(await rig.ask(), 'harness_failed');
    const [first, second] = await Promise.all([rig.retry(failed), rig.retry(failed)]);
    expect(second.id).toBe(first.id);
    expect((await rig.now(failed)).retriedAs).toBe(first.id);
  });
});

describe('when the store fails', () => {
  test.each([
    ['a write', (operation: string) => operation === 'set'],
    ['a write that landed', (operation: string) => operation === 'set' && ('landed' as const)],
    ['a read', (operation: string) => operation === 'get'],
  ])('on %s, the request is refused and nothing runs, now or later', async (_name, fault) => {
    const rig = await openRig();
    rig.disk.fault = fault;
    expect(await refusalOf(rig.submit({}, { key: 'k' }))).toBe(
      'unavailable: I could not store the request, so nothing will run: the disk is full',
    );
    rig.disk.fault = undefined;
    await rig.pass(MINUTE);
    const next = await Rig.open(rig.config, rig.disk);
    expect([rig.runner.started, next.runner.started]).toEqual([[], []]);
    expect((await next.submit({}, { key: 'k' })).how).toBe('opened');
  });

  test('after a retry was stored, it is not said to be refused', async () => {
    const rig = await openRig();
    const failed = await rig.end(await rig.ask(), 'harness_failed');
    await rig.retire();
    rig.ledger.subscribe(() => {
      rig.disk.fault = (operation) => operation === 'get';
    });
    expect(await rig.states(await rig.retry(failed))).toEqual(['running']);
  });
});

describe('--no-queue', () => {
  const noQueue = true;

  test('refuses the whole request if any row would wait, and says for what', async () => {
    const rig = await openRig();
    await rig.askOf('amp', { noQueue });
    expect(await refusalOf(rig.submit({ noQueue, harnesses: 'all' }, { thread: 'other' }))).toMatch(
      /^busy: Nothing was started, because amp would have to wait: 1 of 1 amp slots busy/,
    );
    expect(await refusalOf(rig.submit({ noQueue }))).toContain('it builds on');
    expect(rig.tasks()).toHaveLength(1);
  });

  test('keeps the last slot from a simultaneous request that would have come first', async () => {
    const rig = await openRig({ limits: { concurrent: 2 } });
    await rig.ask();
    const both = await Promise.all([rig.askOf('codex', { noQueue }), rig.askOf('codex', {}, { thread: 'idle' })]);
    expect(await rig.states(...both)).toEqual(['running', 'queued']);
  });
});

describe('a retry', () => {
  test("repeats the brief as the first asker's, whoever presses", async () => {
    const rig = await openRig();
    const failed = await rig.end(await rig.askOf('codex', { model: 'x' }), 'idle_timeout');
    const { brief, group, lane, id } = failed;
    expect(await rig.retry(failed, ADMIN)).toMatchObject({ brief, group, lane, person: 'ada', retryOf: id });
  });

  test('is only for a task that ended badly, on a harness that is still there', async () => {
    const rig = await openRig();
    const [a, b] = await rig.fanOut('claude', 'codex');
    expect(await refusalOf(rig.retry(a))).toContain('has not ended');
    expect(await refusalOf(rig.retry(await rig.end(a)))).toContain('did not fail');
    await rig.end(b, 'harness_failed');
    const next = await Rig.open(configOf({ harnesses: {} }), rig.disk);
    expect(await refusalOf(next.retry(b))).toContain('unavailable: `codex` is no longer in the config');
  });
});

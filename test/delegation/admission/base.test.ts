import { describe, expect, test } from 'vitest';
import { openRig, refusalOf } from '../rig.ts';

describe('first, what the request says', () => {
  test('--on names a task or a harness, and beats the own pending artifact', async () => {
    const rig = await openRig();
    const [a, b] = await rig.fanOut('claude', 'codex');
    for (const task of [a, b]) await rig.deliver(task);
    await rig.retire();
    for (const on of [a.id.toUpperCase(), 'Claude']) {
      expect((await rig.askOf('codex', { on })).base).toEqual({ task: a.id, mustSucceed: false });
    }
  });

  test('--on waits for a live task', async () => {
    const rig = await openRig();
    const a = await rig.ask();
    const b = await rig.askOf('codex', { on: 'claude' });
    expect([b.base, await rig.states(b)]).toEqual([{ task: a.id, mustSucceed: true }, ['queued']]);
    await rig.deliver(a);
    expect(await rig.states(b)).toEqual(['running']);
  });

  test('--on cannot reach a discarded artifact, another thread or another workspace', async () => {
    const rig = await openRig();
    const a = await rig.deliver(await rig.ask());
    expect(await refusalOf(rig.submit({ on: 'amp' }))).toContain(`try \`--on ${a.id}\``);
    expect(await refusalOf(rig.submit({ on: a.id }, { thread: 'other' }))).toMatch(/^no_target/);
    expect(await refusalOf(rig.submit({ on: a.id, workspace: 'blog' }))).toMatch(/^no_target/);
    await rig.decide(a, 'discard');
    expect(await refusalOf(rig.submit({ on: a.id }))).toContain('Leave out `--on`');
  });

  test('--fresh builds on nothing, so it runs even if the task before it in the lane fails', async () => {
    const rig = await openRig();
    const [a, b] = [await rig.ask(), await rig.ask({ fresh: true })];
    expect([b.base, await rig.states(b)]).toEqual([undefined, ['queued']]);
    await rig.end(a, 'harness_failed');
    expect(await rig.states(b)).toEqual(['running']);
  });
});

describe("second, the harness's own work", () => {
  test('its last live task, before its pending artifact', async () => {
    const rig = await openRig();
    const a = await rig.deliver(await rig.ask());
    const [b, c, d] = [await rig.ask(), await rig.ask(), await rig.ask()];
    expect([b, c, d].map(({ base }) => base?.task)).toEqual([a.id, b.id, c.id]);
  });

  test("its partial artifact, before another's whole one", async () => {
    const rig = await openRig();
    const [a, b] = await rig.fanOut('claude', 'codex');
    await rig.deliver(a, 'harness_failed');
    await rig.deliver(b);
    const again = await rig.fanOut('claude', 'codex');
    expect(again.map(({ base }) => base?.task)).toEqual([a.id, b.id]);
    expect(await rig.states(...again)).toEqual(['running', 'running']);
  });

  test('a request right after a cancel is not taken down with the cancelled task', async () => {
    const rig = await openRig();
    const a = await rig.ask();
    await rig.cancel(a);
    const b = await rig.ask();
    await rig.deliver(a);
    expect([b.base?.task, await rig.states(a, b)]).toEqual([a.id, ['cancelled: cancelled', 'running']]);
  });
});

describe('third, the one whole pending artifact, and otherwise a new checkpoint', () => {
  test.each([
    ['one whole and one partial', undefined, 'harness_failed', true],
    ['two whole', undefined, undefined, false],
    ['two partial', 'cancelled', 'harness_failed', false],
  ] as const)('%s', async (_name, first, second, builds) => {
    const rig = await openRig();
    const [a, b] = await rig.fanOut('claude', 'codex');
    await rig.deliver(a, first);
    await rig.deliver(b, second);
    expect((await rig.askOf('amp')).base?.task).toBe(builds ? a.id : undefined);
  });

  test.each(['integrate', 'discard'] as const)('after %s', async (action) => {
    const rig = await openRig();
    await rig.decide(await rig.deliver(await rig.ask()), action);
    expect((await rig.ask()).base).toBeUndefined();
  });

  test("beside another harness's live task, or another workspace's artifact", async () => {
    const rig = await openRig();
    await rig.deliver(await rig.ask({ workspace: 'blog' }));
    expect((await rig.askOf('claude', { workspace: 'shop' })).base).toBeUndefined();
    expect((await rig.askOf('codex')).base).toBeUndefined();
  });
});

describe('a retry', () => {
  test('continues from the partial work, or else from where the task started', async () => {
    const rig = await openRig();
    const a = await rig.deliver(await rig.ask());
    const second = await rig.retry(await rig.end(await rig.ask(), 'harness_failed'));
    const third = await rig.retry(await rig.deliver(second, 'harness_failed'));
    expect([second.base?.task, third.base?.task]).toEqual([a.id, second.id]);
  });

  test('starts from the checkout once the partial work is in it', async () => {
    const rig = await openRig();
    await rig.deliver(await rig.ask());
    const failed = await rig.deliver(await rig.ask(), 'harness_failed');
    await rig.decide(failed, 'integrate');
    expect((await rig.retry(failed)).base).toBeUndefined();
  });

  test('of a follow-up queues behind the retry of the task ahead', async () => {
    const rig = await openRig();
    const [a, b] = [await rig.ask(), await rig.ask()];
    await rig.deliver(a, 'harness_failed');
    const again = await rig.retry(a);
    expect((await rig.retry(b)).base).toEqual({ task: again.id, mustSucceed: true });
  });
});

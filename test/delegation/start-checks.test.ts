import { describe, expect, test, vi } from 'vitest';
import type { Request } from '../../src/model/request.ts';
import { ADMIN, BOB, configOf, type From, MINUTE, openRig, Rig } from './rig.ts';

const BEFORE = { limits: { concurrent: 1 }, allowDangerous: true, defaults: { maxBudgetUsd: 1 } };
const DEMOTED = { access: { users: ['ada', 'bob', 'root'] } };

describe('rights are checked again when a task starts', () => {
  async function startUnder(change: object, request: Partial<Request>, from: From) {
    const rig = await openRig(BEFORE);
    await rig.ask({}, { thread: 'ahead', actor: BOB });
    const task = await rig.ask(request, from);
    const next = await Rig.open(configOf({ ...BEFORE, ...change }), rig.disk);
    return [...(await next.states(task)), next.runner.started.includes(task.id)];
  }

  test('of a person who has left the config', async () => {
    expect(await startUnder({ access: { users: ['bob'] } }, {}, {})).toEqual(['failed: access_lost', false]);
  });

  test.each([
    ['danger, once it is switched off', { allowDangerous: false }, { danger: true }, {}],
    ['danger, of a former admin', DEMOTED, { danger: true }, {}],
    ['--verify', DEMOTED, { verify: 'make' }, {}],
    ['a raised budget', DEMOTED, { budgetUsd: 5 }, {}],
    ['a conversation from elsewhere', DEMOTED, { resume: 'abc' }, {}],
    ["another workspace than the channel's", DEMOTED, { workspace: 'shop' }, { channel: 'CBLOG' }],
  ])('for %s', async (_name, change, request, from) => {
    expect(await startUnder(change, request, { ...from, actor: ADMIN })).toEqual(['failed: privilege_lost', false]);
    expect(await startUnder({}, request, { ...from, actor: ADMIN })).toEqual(['running', true]);
  });

  test("and a former admin's ordinary task still runs", async () => {
    expect(await startUnder(DEMOTED, {}, { actor: ADMIN })).toEqual(['running', true]);
  });

  test('and a retry runs on the rights of whoever pressed it', async () => {
    const rig = await openRig();
    const failed = await rig.end(await rig.ask(), 'harness_failed');
    rig.config = configOf({ access: { admins: ['root'] } });
    expect(await rig.states(await rig.retry(failed, ADMIN))).toEqual(['running']);
  });
});

test('tasks of a platform that has left the config time out', async () => {
  const rig = await openRig(BEFORE);
  const [, queued] = await rig.fanOut('claude', 'codex');
  const next = await Rig.open(rig.config, rig.disk, { platform: 'web' });
  await next.pass(61 * MINUTE);
  expect(await next.states(queued)).toEqual(['timed_out: queue_timeout']);
});

describe('a clock that is set back an hour', () => {
  const setBack = () => vi.setSystemTime(Date.now() - 60 * MINUTE);

  test.each([false, true])('leaves a follow-up with the harness that was used last (restart: %s)', async (restart) => {
    let rig = await openRig();
    await rig.end(await rig.askOf('claude'));
    await rig.retire();
    setBack();
    if (restart) rig = await Rig.open(rig.config, rig.disk);
    await rig.end(await rig.askOf('codex'));
    await rig.retire();
    expect((await rig.ask()).harness).toBe('codex');
  });

  test('changes neither how long a task has run nor when the queue times out', async () => {
    const rig = await openRig(BEFORE);
    const [running, queued] = await rig.fanOut('claude', 'codex');
    setBack();
    await rig.pass(63 * MINUTE);
    expect(await rig.states(queued)).toEqual(['timed_out: queue_timeout']);
    const { startedAt = 0, endedAt = 0 } = await rig.end(running);
    expect((endedAt - startedAt) / MINUTE).toBeGreaterThan(61);
  });
});

import { expect, test } from 'vitest';
import { sandboxFor } from '../../src/run/confinement.ts';
import { workspaceOf } from '../../src/settings/config.ts';
import { configOf, openRig } from './rig.ts';

const information = { about: 'An alert.', text: 'shop is down', isAlert: true };
const triggeredPlan = { mode: 'plan', information };

test.each([
  [false, ['claude']],
  [true, ['claude', 'amp']],
])('with sandbox: %s, a triggered task that is out of quota is had by %j', async (sandbox, harnesses) => {
  const rig = await openRig({ sandbox, defaults: { fallback: ['amp'] } });
  await rig.end(await rig.askOf('claude', triggeredPlan), 'rate_limited');
  expect(rig.tasks().map(({ harness }) => harness)).toEqual(harnesses);
});

test('once the sandbox has left the config, a queued triggered task starts only if its harness holds it', async () => {
  const rig = await openRig({ sandbox: true, limits: { concurrent: 1 } });
  const first = await rig.ask();
  const edit = await rig.askOf('claude', { information }, { thread: 'a' });
  const loose = await rig.askOf('amp', triggeredPlan, { thread: 'b' });
  const held = await rig.askOf('claude', triggeredPlan, { thread: 'c' });
  rig.config = configOf();
  await rig.end(first);
  expect(await rig.states(edit, loose, held)).toEqual(['failed: privilege_lost', 'failed: privilege_lost', 'running']);
});

test.each([true, false])('a task whose workspace was renamed has that workspace’s sandbox: %s', async (sandbox) => {
  const rig = await openRig({ sandbox: true, limits: { concurrent: 1 } });
  const first = await rig.ask();
  const queued = await rig.ask({ information }, { thread: 'a' });
  rig.config = configOf({ sandbox: !sandbox, workspaces: { store: { path: '/shop', sandbox } } });
  await rig.end(first);
  expect(sandboxFor(queued, rig.config, {}) !== undefined).toBe(sandbox);
  expect(await rig.states(queued)).toEqual([sandbox ? 'running' : 'failed: privilege_lost']);
});

test('of two workspaces in its folder, neither is taken for a task’s renamed one', async () => {
  const { workspace } = await (await openRig()).ask();
  const store = { path: '/shop' };
  expect(workspaceOf(configOf({ workspaces: { store } }), workspace)?.name).toBe('store');
  expect(workspaceOf(configOf({ workspaces: { ops: store, store } }), workspace)).toBeUndefined();
});

test('a harness that has left the config finishes its running task, and starts no other', async () => {
  const rig = await openRig();
  const running = await rig.askOf('amp');
  const queued = await rig.askOf('amp', {}, { thread: 'a' });
  rig.config = configOf({ harnesses: { claude: {} } });
  await rig.end(running);
  expect(await rig.states(running, queued)).toEqual(['succeeded', 'failed: not_installed']);
});

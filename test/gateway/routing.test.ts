import { expect, test } from 'vitest';
import { seconds, startGateway } from './rig.ts';

const busy = (count: number) => ({ slots: { busy: count, total: 4, queued: 0 } });
const workspace = (name: string, ...channels: string[]) => ({ name, channels });

test('a new thread goes to the least busy host, counting what was sent since its last heartbeat', async () => {
  const { say, routed } = await startGateway({ one: busy(2), two: busy(0) });
  for (const text of ['a', 'b', 'c', 'd']) await say(text);
  expect(routed()).toEqual(['one: c', 'two: a', 'two: b', 'two: d']);
});

test('a host that is up, and then one that has the harness, comes before one that is idle', async () => {
  const owl = { harnesses: [{ name: 'owl', version: '2' }] };
  const { say, routed, kill } = await startGateway({
    idle: { harnesses: [{ name: 'owl' }] },
    owls: { ...owl, ...busy(4) },
  });
  await say('owl fix it');
  expect(routed()).toEqual(['owls: owl fix it']);
  kill('owls');
  await seconds(15);
  await say('owl fix it');
  expect(routed()).toEqual(['idle: owl fix it']);
});

test('the workspace is the one named, or else the channel’s, and load never chooses it', async () => {
  const { say, ask, routed, announce } = await startGateway({ one: busy(3), two: { workspaces: [workspace('blog')] } });
  expect(await ask('fix it')).toContain('Which workspace: shop, blog?');
  expect(await ask('--workspace wiki fix it')).toContain('There is no workspace wiki, only shop, blog');
  await say('--workspace Shop fix it');
  await say('use blog');
  expect(routed()).toEqual(['one: --workspace Shop fix it', 'two: use blog']);
  await announce('one', { workspaces: [workspace('wiki'), workspace('shop', 'CMAIN')] });
  await say('fix it');
  expect(routed()).toEqual(['one: fix it']);
});

test('a thread stays on its host, clicks included, but `help` ties it to none', async () => {
  const { say, click, replies, routed, announce } = await startGateway({ one: {}, two: busy(1) });
  const [request, help] = [await say('fix it'), await say('help')];
  await announce('one', busy(4));
  await say('and test it', { thread: request.thread });
  await click(request, 'integrate k3f9');
  await click(help, 'integrate k3f9');
  await say('fix that', { thread: help.thread });
  expect(routed()).toEqual(['one: fix it', 'one: help', 'one: and test it', 'one: [integrate k3f9]', 'two: fix that']);
  expect(await replies(help)).toEqual(['The gateway does not know which host this thread belongs to.']);
});

test('--host chooses among the hosts that admit the person, and only before the task’s words', async () => {
  const laptop = { access: { users: ['UBOB'], admins: [] }, ...busy(4) };
  const { say, ask, routed } = await startGateway({ one: {}, laptop });
  const { thread } = await say('ant —host=Laptop try --host one', { person: 'UBOB' });
  await say('explain --host laptop');
  expect(await ask('--host one go on', { thread, person: 'UBOB' })).toContain('This thread stays on laptop');
  expect(await ask('--host laptop go')).toBe('laptop is not a host that you may use. Those are one.');
  expect(await ask('--host')).toContain('--host needs a value');
  expect(await ask('go', { person: 'UCAROL' })).toContain('No host admits you');
  expect(routed()).toEqual(['one: explain --host laptop', 'laptop: ant try --host one']);
});

test('with no host, a request is refused', async () => {
  const { ask } = await startGateway({});
  expect(await ask('fix it')).toBe('No host has connected to the gateway yet.');
});

test('status lists every host, and also goes to the thread’s own', async () => {
  const { say, ask, routed, kill } = await startGateway({ one: busy(1), two: busy(2) });
  const { thread } = await say('fix it');
  routed();
  kill('two');
  await seconds(15);
  expect(await ask('status')).toMatch(
    /^1 of 2 hosts online\n✓ one · 1 of 4 slots busy · 0 queued\nshop · ant 1.0\n✗ two · offline for/,
  );
  expect(routed()).toEqual([]);
  expect(await ask('status', { thread })).toMatch(/✓ one.*this thread/);
  expect(routed()).toEqual(['one: status']);
});

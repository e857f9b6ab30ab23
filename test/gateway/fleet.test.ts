import { expect, test } from 'vitest';
import type { Thread } from '../../src/model/thread.ts';
import { textView } from '../../src/model/view.ts';
import type { Call } from '../../src/ports/relay.ts';
import { seconds, startGateway } from './rig.ts';

const busy = { slots: { busy: 4, total: 4, queued: 0 } };
const nightly = (since: number, channel = 'CSHOP') => ({ schedules: [{ name: 'nightly', channel, since }] });

test('a thread that a host reports is its own, unless another has it already', async () => {
  const { say, compose, call, routed } = await startGateway({ one: {}, two: busy });
  const [taken, old] = [(await say('fix it')).thread, compose('').thread];
  await call('two', { kind: 'threads', threads: [taken, old] });
  for (const thread of [taken, old]) await say('go on', { thread });
  expect(routed()).toEqual(['one: fix it', 'one: go on', 'two: go on']);
});

test('a task’s id finds its host from any thread', async () => {
  const { say, click, routed } = await startGateway({ one: {}, two: { ...busy, tasks: ['k3f9a'] } });
  const request = await say('fix it');
  await say('diff k3f9a', { thread: request.thread });
  await click(await say('help'), 'integrate k3f9a');
  expect(routed()).toEqual(['one: fix it', 'one: help', 'two: diff k3f9a', 'two: [integrate k3f9a]']);
});

test('a continuous direct chat stays on one host, and --host moves it while nothing is live', async () => {
  const continuous = { directChat: 'continuous' } as const;
  const { say, ask, routed, announce } = await startGateway({ one: continuous, two: continuous });
  const direct = { direct: true };
  const { thread } = await say('a', direct);
  await announce('one', { ...busy, live: [{ ...thread, id: 'main' }] });
  await say('b', direct);
  expect(await ask('--host two c', direct)).toContain('This thread stays on one');
  await announce('one');
  await say('--host two d', direct);
  await say('e', { ...direct, thread });
  expect(routed()).toEqual(['one: a', 'one: b', 'two: d', 'two: e']);
});

test('a plain reply goes to the host with live tasks in its thread, unless a stranger wrote it', async () => {
  const { say, replies, routed, announce } = await startGateway({ one: {} });
  const request = await say('fix it');
  const plain = { thread: request.thread, addressed: false };
  await announce('one', { live: [request.thread] });
  await say('the second one', plain);
  await say('hello', { ...plain, person: 'UEVE' });
  await say('cancel', plain);
  await seconds(5);
  expect([routed(), await replies(request)]).toEqual([['one: fix it', 'one: the second one', 'one: cancel'], []]);
});

test('an alert goes once to one host that has its trigger, and to the next while that is down', async () => {
  const triggers = [{ channel: 'CMAIN', app: 'A1', match: 'shop' }];
  const { alert, say, routed, kill } = await startGateway({ idle: {}, one: { triggers, ...busy }, two: { triggers } });
  const first = await alert('shop is down');
  await alert('blog is down');
  await say('fix it', { thread: first.thread });
  expect(routed()).toEqual(['one: (appMessage shop is down)', 'one: fix it']);
  await alert(first.text, first);
  kill('one');
  await seconds(15);
  await alert('shop again');
  expect(routed()).toEqual(['two: (appMessage shop again)']);
});

test('a released host is sent nothing that it would misread', async () => {
  const triggers = [{ channel: 'CMAIN', app: 'A1' }];
  const { alert, say, routed } = await startGateway({ old: { triggers, edition: undefined }, new: busy });
  await alert('shop is down');
  await say('mine');
  await say('fix it');
  expect(routed()).toEqual(['old: fix it', 'new: mine']);
});

test('a schedule belongs to the host that has had it longest, also while that is offline', async () => {
  const { say, ask, announce, routed, kill } = await startGateway({ one: nightly(2), two: nightly(1), other: {} });
  kill('two');
  await seconds(15);
  expect(await announce('one')).toMatchObject({ schedulesElsewhere: ['nightly'] });
  await say('schedules pause nightly');
  expect(routed()).toEqual(['two: schedules pause nightly']);
  expect(await announce('other', nightly(3, 'CBLOG'))).toMatchObject({ schedulesElsewhere: [] });
  await say('schedules');
  expect(routed()).toEqual(['two: schedules', 'other: schedules']);
  expect(await ask('schedules run nightly')).toContain('That fits schedules on other, two');
});

test('a firing opens one thread for the first host that asks, across a restart', async () => {
  const { call, say, routed, restart } = await startGateway({ one: {}, two: busy });
  const open: Call = {
    kind: 'openThread',
    platform: 'slack',
    channel: 'CSHOP',
    key: 'schedule:a',
    view: textView('a'),
  };
  const thread = await call('two', open);
  await restart();
  expect(await call('two', open)).toEqual(thread);
  await expect(call('one', open)).rejects.toThrow('the host two has run it already');
  await say('go on', { thread: thread as Thread });
  expect(routed()).toEqual(['two: go on']);
});

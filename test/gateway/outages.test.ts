import { expect, test, vi } from 'vitest';
import { textView } from '../../src/model/view.ts';
import { ChatError, type Message } from '../../src/ports/chat.ts';
import type { Call } from '../../src/ports/relay.ts';
import { seconds, startGateway } from './rig.ts';

const WAITS = 'The host one is offline. This waits for it up to 1 min.';
const DROPPED = 'one did not come back within 1 min, so that was dropped. Nothing ran.';

function show({ thread }: Message, revision: number, text: string): Call {
  return { kind: 'show', thread, key: 'board', revision, view: textView(text) };
}

test('the live threads of a host that falls silent are told once', async () => {
  const { say, replies, routed, announce, kill } = await startGateway({ one: {} });
  const request = await say('fix it');
  routed();
  await announce('one', { live: [request.thread] });
  await seconds(30);
  kill('one');
  await seconds(9);
  expect(await replies(request)).toEqual([]);
  await seconds(60);
  expect(await replies(request)).toEqual(['The host one is offline. The board will catch up when it is back.']);
});

test('a request waits for an offline host up to queueTimeout, and a cancel for ever', async () => {
  const { say, click, replies, routed, kill } = await startGateway({ one: {} });
  const running = await say('run');
  routed();
  kill('one');
  const request = await say('fix it');
  await say('cancel', { thread: running.thread });
  await click(running, 'cancel-turn t1');
  await seconds(11);
  expect(await replies(request)).toEqual([WAITS]);
  await seconds(60);
  expect(await replies(request)).toEqual([WAITS, DROPPED]);
  expect(await replies(running)).toEqual(Array(2).fill('The host one is offline. This takes effect when it is back.'));
  expect(routed()).toEqual(['one: cancel', 'one: [cancel-turn t1]']);
});

test('a request that its host takes in time is not reported as dropped', async () => {
  const { say, replies, routed, announce, kill } = await startGateway({ one: {} });
  await announce('one', { isLeaving: true });
  kill('one');
  const request = await say('fix it');
  expect(await replies(request)).toEqual([WAITS]);
  await announce('one');
  expect(routed()).toEqual(['one: fix it']);
  await seconds(120);
  expect(await replies(request)).toEqual([WAITS]);
});

test('a host’s name is its installation’s, also while it sleeps, until it is forgotten', async () => {
  const { announce, call, kill, restart } = await startGateway({ one: {} });
  await expect(call('', { kind: 'forget', host: 'one' })).rejects.toThrow('one is online');
  kill('one');
  await restart(86_400);
  await expect(announce('one', {}, 'other')).rejects.toThrow('The name one belongs to another installation');
  await call('', { kind: 'forget', host: 'one' });
  await expect(announce('one', {}, 'other')).resolves.toMatchObject({ wantsThreads: true });
});

test('a data folder may be moved or restored, but its copy is refused under any name', async () => {
  const { announce } = await startGateway({ one: { folder: { inode: '1', place: 'desk' } } });
  await announce('one', { folder: { inode: '1', place: 'moved' } });
  await announce('one', { folder: { inode: '2', place: 'moved' } });
  for (const name of ['one', 'two'])
    await expect(announce(name, { folder: { inode: '3', place: 'laptop' } }, 'one')).rejects.toThrow("a copy of one's");
});

test('the highest revision of a view is shown in one message, across a restart, and each host has its own keys', async () => {
  const { say, call, replies, restart } = await startGateway({ one: {}, two: {} });
  const request = await say('fix it');
  expect(await call('one', show(request, 5, 'running'))).toBe(5);
  await restart();
  expect(await call('one', show(request, 4, 'queued'))).toBe(5);
  expect(await replies(request)).toEqual(['running']);
  expect(await call('one', show(request, 6, 'done'))).toBe(6);
  expect(await call('two', show(request, 1, 'other'))).toBe(1);
  expect(await replies(request)).toEqual(['done', 'other']);
});

test('a call for a platform that the gateway lacks is refused', async () => {
  const { call } = await startGateway({ one: {} });
  const thread = { platform: 'feishu', channel: 'oc', id: 'om' };
  await expect(call('one', { kind: 'react', thread, messageId: 'om' })).rejects.toMatchObject({ code: 'thread_gone' });
});

test('a restarted gateway knows its threads and messages, and blames no host for its own absence', async () => {
  const { say, deliver, replies, routed, announce, restart } = await startGateway({ one: {}, two: {} });
  const request = await say('--host two fix it');
  routed();
  await announce('two', { live: [request.thread] });
  await restart(60);
  await deliver(request);
  await say('go on', { thread: request.thread });
  expect(routed()).toEqual(['two: (reconnected)', 'two: go on']);
  await seconds(30);
  expect(await replies(request)).toEqual([]);
});

test('a reply that could not be sent is sent by the next gateway', async () => {
  const { chat, say, replies, restart } = await startGateway({});
  const post = vi.spyOn(chat, 'post').mockRejectedValue(new ChatError('unavailable', '503'));
  const request = await say('fix it');
  expect(await replies(request)).toEqual([]);
  post.mockRestore();
  await restart();
  expect(await replies(request)).toEqual(['No host has connected to the gateway yet.']);
});

test('the first connection is retried after a transient fault, no sooner than asked, but not after a wrong token', async () => {
  const { chat, restart } = await startGateway({});
  const start = vi.spyOn(chat, 'start').mockRejectedValueOnce(new ChatError('rate_limited', '429', 20_000));
  const restarted = restart();
  await seconds(19);
  expect(start).toHaveBeenCalledTimes(1);
  await seconds(5);
  await restarted;
  expect(start).toHaveBeenCalledTimes(2);

  start.mockRejectedValueOnce(new ChatError('unauthorised', 'wrong token'));
  await expect(restart()).rejects.toThrow('wrong token');
});

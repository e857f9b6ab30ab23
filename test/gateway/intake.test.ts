import { expect, test, vi } from 'vitest';
import { seconds, startGateway } from './rig.ts';

const unaddressed = { addressed: false };

test('a stranger reaches no host, and is told so once a day', async () => {
  const { say, ask, click, routed } = await startGateway({ one: {} });
  const eve = { person: 'UEVE' };
  expect(await ask('cancel', { ...eve, ...unaddressed })).toBe('');
  expect(await ask('fix it', eve)).toContain('you are not allowed to use this bot');
  const request = await say('fix it');
  await click(request, 'integrate k3f9', 'UEVE');
  expect(await ask('cancel', { ...eve, thread: request.thread })).toBe('');
  expect(routed()).toEqual(['one: fix it']);
  vi.setSystemTime(Date.now() + 86_400_000);
  expect(await ask('fix it', eve)).toContain('you are not allowed to use this bot');
});

test('replacing the config changes who is obeyed', async () => {
  const { say, ask, routed, reconfigure } = await startGateway({ one: {} });
  reconfigure({ access: { users: ['UBOB'], admins: [] } });
  expect(await ask('from alice')).toContain('not allowed');
  await say('from bob', { person: 'UBOB' });
  expect(routed()).toEqual(['one: from bob']);
});

test('a message that is delivered again is forwarded once, even at the same moment', async () => {
  const { compose, deliver, routed } = await startGateway({ one: {} });
  const message = compose('fix it');
  await Promise.all([deliver(message), deliver(message)]);
  expect(routed()).toEqual(['one: fix it']);
  await deliver(message);
  expect(routed()).toEqual([]);
});

test('a message that could not be queued stays unacknowledged, and its redelivery is forwarded', async () => {
  const { compose, deliver, routed, exchange } = await startGateway({ one: {} });
  const message = compose('fix it');
  vi.spyOn(exchange, 'send').mockRejectedValueOnce(new Error('out of memory'));
  await expect(deliver(message)).rejects.toThrow('out of memory');
  await deliver(message);
  expect(routed()).toEqual(['one: fix it']);
});

test('without a mention only `cancel` is forwarded, and only in a thread that has a host', async () => {
  const { say, routed } = await startGateway({ one: {} });
  const { thread } = await say('fix it');
  for (const text of ['looks good', 'integrate', 'stop']) await say(text, { thread, ...unaddressed });
  await say('stop', unaddressed);
  expect(routed()).toEqual(['one: fix it', 'one: stop']);
});

test.each([
  { text: 'cancel', person: 'UALICE', stops: true },
  { text: 'cancel all', person: 'UROOT', stops: true },
  { text: 'cancel', person: 'UROOT', stops: false },
  { text: 'cancel all', person: 'UBOB', stops: false },
  { text: 'cancel', person: 'UEVE', stops: false },
])('`$text` from $person, ahead of Alice’s request, stops it: $stops', async ({ text, person, stops }) => {
  const { compose, deliver, say, replies, routed } = await startGateway({ one: {} });
  const request = compose('fix it');
  await say(text, { thread: request.thread, person, ...unaddressed });
  await deliver(request);
  expect(await replies(request)).toEqual(stops ? ['That was cancelled before it reached me, so nothing ran.'] : []);
  await say('ask again', { thread: request.thread });
  expect(routed()).toEqual([...(stops ? [] : ['one: fix it']), 'one: ask again']);
});

test('in a direct chat, `cancel` goes to the host of the one live thread, or else to the one chosen last', async () => {
  const { say, ask, routed, announce } = await startGateway({ one: {}, two: {}, three: {} });
  const direct = { direct: true };
  const [first, second] = [await say('--host two a', direct), await say('--host three b', direct)];
  await say('cancel', direct);
  expect(routed()).toEqual(['two: a', 'three: b', 'three: cancel']);
  await announce('two', { live: [first.thread] });
  await say('cancel', direct);
  expect(routed()).toEqual(['two: cancel']);
  await announce('three', { live: [second.thread] });
  await seconds(1);
  expect(await ask('cancel', direct)).toContain('Tasks are live in 2 threads');
  expect(routed()).toEqual([]);
});

test('an edit reaches the host with the file that its request got, since the host may have refused that', async () => {
  const { say, edit, exchange } = await startGateway({ one: {} });
  const files = [{ name: 'crash.log', ref: 'F1' }];
  await say('', { files });
  await edit(await say('--danger why?'), 'why?');
  expect(exchange.take('one')).toMatchObject([
    { kind: 'message', message: { files } },
    { kind: 'edited', message: { text: 'why?', files } },
  ]);
});

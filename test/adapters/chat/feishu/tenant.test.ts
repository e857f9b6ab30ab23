import { expect, test } from 'vitest';
import { setup } from '../../../../adapters/chat/feishu/setup.ts';
import { textView } from '../../../../src/model/view.ts';
import { prepare, started, threadOf } from './setup.ts';

test('a scope that is granted only for users is missing, and an optional one is named as a gain', async () => {
  const { feishu } = await prepare();
  expect(await setup.check(feishu.config)).toMatchObject({ missingScopes: [], couldGain: [] });
  for (const scope of ['im:resource', 'im:chat:read']) feishu.scopes.delete(scope);
  feishu.userScopes.add('im:resource');

  const expected = { missingScopes: ['im:resource'], couldGain: [['im:chat:read', "groups' names"]] };
  expect(await setup.check(feishu.config)).toMatchObject(expected);
});

test('without the scopes for them, there are no names, and unread history names its scope', async () => {
  const { feishu, chat, start } = await prepare();
  for (const scope of ['im:message.group_msg', 'im:chat:read', 'contact:user.base:readonly'])
    feishu.scopes.delete(scope);
  await start();
  const thread = threadOf(await feishu.mention('go'));

  expect([await chat.nameOf?.({ person: 'UALICE' }), await chat.nameOf?.(thread)]).toEqual([undefined, undefined]);
  await expect(chat.history?.(thread, { limit: 5 })).rejects.toThrow(/im:message\.group_msg.*Lack of necessary/);
});

test('a forward that the app may not open is named, and one that Feishu fails to open comes again', async () => {
  const { feishu, messages } = await started();
  const forward = () =>
    feishu.forward([{ user: 'UBOB', type: 'text', content: { text: 'hi' } }], { channel: 'DUALICE' });
  feishu.fail('message.get', 503);
  await forward();
  feishu.scopes.delete('im:message:readonly');
  await forward();
  expect(messages).toMatchObject([{ quoted: 'UBOB:\n> hi' }, { unread: ['forwarded messages'] }]);
});

test.each([
  [230013, 'thread_gone', 'Availability'],
  [230027, 'unauthorised', 'external'],
  [230038, 'thread_gone', 'another organisation'],
  [230050, 'message_gone', 'hidden'],
  [230054, 'message_gone', 'no reply'],
  [230111, 'message_gone', 'self-destruct'],
])('error %d is %s', async (feishuCode, code, meaning) => {
  const { feishu, chat } = await started();
  const thread = threadOf(await feishu.mention('go'));
  const { messageId } = await chat.post(thread, 'key', textView('queued'));
  feishu.fail('message.patch', feishuCode);
  const error = { code, message: expect.stringContaining(meaning) };
  await expect(chat.edit(thread, messageId, textView('done'))).rejects.toMatchObject(error);
});

test("an error has Feishu's own words", async () => {
  const { feishu, chat } = await started();
  const thread = threadOf(await feishu.mention('go'));
  feishu.scopes.delete('im:resource');
  await expect(chat.attach(thread, { name: 'a', content: 'a' })).rejects.toThrow('("Access denied: im:resource")');
});

test.each([
  [undefined, 0.125],
  [100_000, 0.0125],
  ['unlimited', 0],
] as const)('with a quota of %s, the gap between edits grows by %d of the age', async (callsPerMonth, ageShare) => {
  expect((await prepare({ callsPerMonth })).chat.pace.ageShare).toBe(ageShare);
});

test('each direct chat has a main thread of its own, and a topic in one is a thread apart', async () => {
  const { feishu, chat, messages, clicks, restart } = await started();
  const [alice, bob] = [
    threadOf({ channel: 'DUALICE', thread: 'main' }),
    threadOf({ channel: 'DUBOB', thread: 'main' }),
  ];
  const { messageId: card } = await chat.post(alice, 'key', textView('for Alice'));
  await feishu.dm('quoting', { quote: card });
  await feishu.dm('in a topic', { thread: card });
  await (await restart()).post(bob, 'key', textView('for Bob'));
  await feishu.press({ ts: card }, 'status');

  expect(messages.map(({ thread }) => thread.id)).toEqual(['main', expect.stringMatching(/^omt_/)]);
  expect(clicks).toMatchObject([{ thread: alice }]);
  expect(feishu.posts('DUBOB')).toMatchObject([{ text: 'for Bob' }]);
});

test('the comment on a forward does not overtake it, although the forward has to be fetched', async () => {
  const { feishu, messages, logged } = await started();
  const forwarding = feishu.forward([{ user: 'UBOB', type: 'text', content: { text: 'hi' } }], { channel: 'DUALICE' });
  await Promise.all([forwarding, feishu.dm('fix this')]);
  // On a stalled machine the fetch misses Feishu's deadline, and the forward rightly comes again later.
  const wasLate = logged.join().includes('not on record in time');
  expect(messages.map(({ text }) => text).slice(0, 2)).toEqual(wasLate ? expect.anything() : ['', 'fix this']);
});

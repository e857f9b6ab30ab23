import { expect, test } from 'vitest';
import { textView } from '../../../../src/model/view.ts';
import type { Collections } from '../../../../src/ports/collections.ts';
import { board, memory, prepare, row, started, threadOf } from './setup.ts';

test('in a group, the topic under a request and quotes of it or of its card are one thread', async () => {
  const { feishu, chat, messages, callsTo } = await started();
  const request = await feishu.mention('go');
  const { messageId } = await chat.post(threadOf(request), 'key', textView('running'));
  await feishu.say('in the topic', { thread: request.thread });
  const quote = await feishu.say('quoting the request', { quote: request.ts });
  await feishu.say('quoting the quote', { quote: quote.ts });
  await feishu.say('quoting the card', { quote: messageId });

  expect(callsTo('message.reply')).toMatchObject([{ args: { id: request.ts, reply_in_thread: 'true' } }]);
  expect(messages.map(({ thread }) => thread)).toEqual(Array(5).fill(threadOf(request)));
  expect(messages.map(({ isReply }) => isReply)).toEqual([undefined, true, true, true, true]);
});

test('a request that quotes a discussion is answered where it stands, with what it quotes as history', async () => {
  const { feishu, chat, messages } = await started();
  const alert = await feishu.alert({ app: 'Sentry', text: 'TypeError in checkout' });
  const log = await feishu.share({ name: 'crash.log', content: 'boom' }, { quote: alert.ts });
  await feishu.say('lunch?');
  const request = await feishu.mention('fix this', { quote: log.ts });
  const other = await feishu.mention('explain this', { quote: log.ts });
  await chat.post(threadOf(request), 'key', textView('running'));

  const [first, second] = messages.slice(-2);
  expect([first?.thread.id, second?.thread.id]).toEqual([request.ts, other.ts]);
  expect(feishu.replies(request.ts)).toHaveLength(1);
  expect(await chat.history?.(threadOf(request), { before: first, limit: 50 })).toMatchObject([
    { author: 'Sentry', byPerson: false, text: 'TypeError in checkout' },
    { author: 'UALICE', files: [{ name: 'crash.log' }] },
  ]);
});

test('a topic is one thread even if its events name no root', async () => {
  const { feishu, messages } = await started();
  const where = (thread_id: string) => ({ channel: 'TMAIN', fields: { thread_id } });
  await Promise.all([feishu.say('one', where('omt_a')), feishu.mention('two', where('omt_a'))]);
  await feishu.mention('three', where('omt_b'));

  const [one, two, three] = messages.map(({ thread }) => thread.id);
  expect(two).toBe(one);
  expect(three).not.toBe(one);
});

test('a second topic in one chain of quotes is a thread of its own, and is answered there', async () => {
  const { feishu, chat, messages, callsTo } = await started();
  const request = await feishu.mention('go');
  await chat.post(threadOf(request), 'key', textView('running'));
  const quote = await feishu.say('by the way', { quote: request.ts });
  const aside = await feishu.mention('another thing', { thread: quote.ts, fields: { root_id: request.ts } });
  await feishu.say('and more', { thread: quote.ts });

  const [thread = threadOf(request), same] = messages.slice(-2).map((message) => message.thread);
  expect(thread).not.toEqual(threadOf(request));
  expect(same).toEqual(thread);
  await chat.post(thread, 'other', textView('running'));
  expect(callsTo('message.reply').at(-1)?.args.id).toBe(aside.ts);
  expect(await chat.history?.(thread, { limit: 2 })).toMatchObject([{ text: 'another thing' }, { text: 'and more' }]);
});

test('a direct chat is answered with a quote, until the person opens a topic', async () => {
  const { feishu, chat, messages, callsTo } = await started();
  const request = await feishu.dm('go');
  const { messageId } = await chat.post(threadOf(request), 'one', textView('running'));
  await feishu.dm('and this', { quote: messageId });
  await feishu.dm('in a topic', { thread: messageId });
  await chat.post(threadOf(request), 'two', textView('running'));
  const other = await feishu.dm('something else');

  expect(messages.map(({ thread }) => thread.id)).toEqual([request.ts, request.ts, request.ts, other.ts]);
  expect(messages.every(({ direct, addressed }) => direct && addressed)).toBe(true);
  expect(callsTo('message.reply').map(({ args }) => args.reply_in_thread)).toEqual(['false', 'true']);
});

test('a group that allows no topics gets quotes, and a cancel that was missed there is in the history', async () => {
  const { feishu, chat, callsTo } = await started();
  const request = await feishu.mention('go', { channel: 'FMAIN' });
  const { messageId } = await chat.post(threadOf(request), 'one', textView('running'));
  await chat.post(threadOf(request), 'two', textView('running'));
  await feishu.say('cancel', { quote: messageId, undelivered: true });
  await feishu.say('unrelated', { channel: 'FMAIN' });

  expect(callsTo('message.reply').map(({ args }) => args.reply_in_thread)).toEqual(['true', 'false', 'false']);
  expect(await chat.history?.(threadOf(request), { limit: 9 })).toMatchObject([{ text: 'go' }, { text: 'cancel' }]);
});

test.each([
  ['its index', {}, 0],
  ['Feishu, if the index is lost', { collections: memory() }, 1],
])('after a restart, a click finds its thread through %s', async (_how, more, lookUps) => {
  const { feishu, chat, clicks, restart, callsTo } = await started();
  const request = await feishu.mention('go');
  const { messageId: ts } = await chat.post(threadOf(request), 'key', board(row('a')));
  await restart(more);
  await feishu.click({ ts }, 'Diff', { user: 'UBOB' });

  expect(clicks).toMatchObject([{ thread: threadOf(request), person: 'UBOB', action: 'Diff:a' }]);
  expect(callsTo('message.get')).toHaveLength(lookUps);
});

test('a store that fails stops neither answers nor clicks', async () => {
  const fail = () => Promise.reject(new Error('the disk is full'));
  const collections: Collections = (name, schema) => ({ ...memory()(name, schema), get: fail, set: fail });
  const { feishu, chat, clicks, logged } = await started({ collections });
  const request = await feishu.mention('go');
  const { messageId: ts } = await chat.post(threadOf(request), 'key', board(row('a')));
  await feishu.click({ ts }, 'Diff');

  expect(clicks).toMatchObject([{ thread: threadOf(request) }]);
  expect(logged.join()).toContain('the disk is full');
});

test('without the scope for all messages, plain replies are heard only in direct chats', async () => {
  const { feishu, chat, start, messages } = await prepare();
  feishu.scopes.delete('im:message.group_msg');
  await start();
  const [group, direct] = [await feishu.mention('go'), await feishu.dm('go')];
  await feishu.say('cancel', { thread: group.thread });

  expect(messages).toHaveLength(2);
  expect([group, direct].map((sent) => chat.hearsReplies?.(threadOf(sent)))).toEqual([false, true]);
  await expect(chat.history?.(threadOf(group), { limit: 5 })).rejects.toMatchObject({ code: 'unauthorised' });

  feishu.scopes.add('im:message.group_msg');
  await feishu.say('granted since');
  expect(chat.hearsReplies?.(threadOf(group))).toBe(true);
});

test('with that scope, they are known to be heard from the start', async () => {
  const { chat } = await started();
  expect(chat.hearsReplies?.(threadOf({ channel: 'CMAIN', thread: 'om_1' }))).toBe(true);
});

import { expect, test } from 'vitest';
import { mention, say } from '../../../../src/model/text.ts';
import { body, note, prepare, row, started, threadOf } from './setup.ts';

async function inThread() {
  const setup = await started();
  const sent = await setup.slack.mention('go');
  return { ...setup, sent, thread: threadOf(sent) };
}

test('a message is posted in the thread without previews, and edited in place', async () => {
  const { slack, chat, thread, callsTo } = await inThread();
  const { messageId } = await chat.post(thread, 'key', note('queued'));
  const shown = await chat.edit(thread, messageId, { summary: 'done', parts: [row('a')] });

  expect(shown).toEqual({ messageId, shortened: [] });
  expect(slack.replies(thread.id)).toMatchObject([
    { ts: messageId, fallback: 'done', history: ['queued'], buttons: ['Integrate', 'Diff', 'Discard'] },
  ]);
  expect(callsTo('chat.postMessage')[0]?.args).toMatchObject({ unfurl_links: 'false', unfurl_media: 'false' });
});

test('only a mention of ours notifies anyone', async () => {
  const { slack, chat, thread } = await inThread();
  const text = say`${mention('UALICE')} done: ${'<!channel> <@UBOB>'}`;
  await chat.post(thread, 'key', { summary: text, parts: [{ kind: 'line', text }] });

  expect(slack.replies(thread.id)).toMatchObject([{ text: '@UALICE done: <!channel> <@UBOB>', pings: ['UALICE'] }]);
});

test('a post whose response was lost is found by its key, deep in a thread and after an edit', async () => {
  const { slack, chat, thread } = await inThread();
  await chat.post(thread, 'other', note('earlier'));
  for (let count = 0; count < 20; count++) await slack.say('chatter', { thread: thread.id });
  slack.fail('chat.postMessage', 'lost');
  await expect(chat.post(thread, 'board', note('queued'))).rejects.toMatchObject({ code: 'unknown_outcome' });

  const [, board, ...duplicates] = slack.replies(thread.id);
  await chat.edit(thread, board?.ts ?? '', note('running'));
  expect(duplicates).toEqual([]);
  expect(await chat.find(thread, 'board')).toBe(board?.ts);
  expect(await chat.find(thread, 'never posted')).toBeUndefined();
});

test.each([
  [429, { code: 'rate_limited', retryAfterMs: 1000 }],
  [500, { code: 'unknown_outcome' }],
  [503, { code: 'unavailable' }],
  ['lost', { code: 'unknown_outcome' }],
  ['internal_error', { code: 'unknown_outcome' }],
  ['update_failed', { code: 'unavailable' }],
  ['edit_window_closed', { code: 'message_gone' }],
  ['is_archived', { code: 'thread_gone' }],
  ['missing_scope', { code: 'unauthorised' }],
  ['some_new_error', { code: 'rejected', message: 'Slack answered some_new_error' }],
])('an edit that meets %s fails after one attempt', async (fault, error) => {
  const { slack, chat, thread, callsTo } = await inThread();
  const { messageId } = await chat.post(thread, 'key', note('queued'));
  slack.fail('chat.update', fault);

  await expect(chat.edit(thread, messageId, note('running'))).rejects.toMatchObject(error);
  expect(callsTo('chat.update')).toHaveLength(1);
});

test('a deleted message is gone', async () => {
  const { slack, chat, thread } = await inThread();
  const { messageId } = await chat.post(thread, 'key', note('queued'));
  slack.deleteMessage({ ts: messageId });
  await expect(chat.edit(thread, messageId, note('running'))).rejects.toMatchObject({ code: 'message_gone' });
});

test('refused content is sent once more in a simpler form, and then rejected', async () => {
  const { slack, chat, thread, callsTo } = await inThread();
  const view = { summary: 'done', parts: [row('a', [body('word '.repeat(1200))])] };
  const { messageId, shortened } = await chat.post(thread, 'key', view);
  expect(shortened).toEqual([]);

  slack.fail('chat.update', 'msg_blocks_too_long');
  expect(await chat.edit(thread, messageId, view)).toEqual({ messageId, shortened: ['answer.md'] });
  expect(slack.replies(thread.id)[0]?.buttons).toHaveLength(3);

  slack.fail('chat.update', 'invalid_blocks', 9);
  await expect(chat.edit(thread, messageId, view)).rejects.toMatchObject({ code: 'rejected' });
  expect(callsTo('chat.update')).toHaveLength(4);
});

test('a file arrives in the thread unchanged, and an empty one arrives too', async () => {
  const { slack, chat, thread } = await inThread();
  const patch = { name: 'a.diff', content: '+\t重点 <&>\r\n'.repeat(9000) };
  await chat.attach(thread, patch);
  await chat.attach(thread, { name: 'empty.log', content: '' });

  expect(slack.files).toMatchObject([
    { ...patch, thread: thread.id },
    { name: 'empty.log', content: '\n', thread: thread.id },
  ]);
});

test('reacting twice is no error', async () => {
  const { slack, chat, thread, sent } = await inThread();
  await chat.react(thread, sent.ts);
  await chat.react(thread, sent.ts);
  expect(slack.reactions).toEqual([{ name: 'eyes', channel: 'CMAIN', ts: sent.ts }]);
});

test('its own words can be Chinese', async () => {
  const { slack, chat, start } = await prepare({ language: 'zh' });
  await start();
  const thread = threadOf(await slack.mention('go'));
  const buttons = [{ label: '全部取消', action: 'cancel', confirm: '停止全部任务？' }];
  await chat.post(thread, 'key', { summary: '完成', parts: [body('字'.repeat(20_000)), { kind: 'buttons', buttons }] });

  const [reply] = slack.replies(thread.id);
  expect(reply?.text).toContain('全文见 answer.md');
  expect(reply?.blocks.at(-1)?.elements).toMatchObject([{ confirm: { deny: { text: '返回' } } }]);
});

test("an error has Slack's own words, and a name that the app may not ask for is none", async () => {
  const { slack, chat } = await started();
  const thread = threadOf(await slack.mention('go'));
  for (const scope of ['files:write', 'users:read']) slack.scopes.delete(scope);
  await expect(chat.attach(thread, { name: 'a', content: 'a' })).rejects.toThrow('missing_scope ("needs files:write")');
  expect(await chat.nameOf?.({ person: 'UALICE' })).toBeUndefined();
});

test('code is highlighted as its fence or its body says', async () => {
  const { slack, chat, callsTo } = await started();
  const parts = [
    body('```TS title=a.ts\nlet a\n```'),
    { ...body('+a', 'a.diff', 'code'), language: 'diff' },
    body('a', 'a.log', 'code'),
  ];
  await chat.post(threadOf(await slack.mention('go')), 'key', { summary: 'code', parts });
  const [{ elements }] = JSON.parse(callsTo('chat.postMessage')[0]?.args.blocks ?? '');
  expect(elements.map(({ language }: { language?: string }) => language)).toEqual(['ts', 'diff', undefined]);
});

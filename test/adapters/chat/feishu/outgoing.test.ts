import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { mention, say } from '../../../../src/model/text.ts';
import { textView } from '../../../../src/model/view.ts';
import { board, body, memory, row, started, threadOf } from './setup.ts';

async function asked(...settings: Parameters<typeof started>) {
  const setup = await started(...settings);
  return { ...setup, thread: threadOf(await setup.feishu.mention('go')) };
}

test('each refusal becomes the error that the outbox acts on, after one call', async () => {
  const { feishu, chat, thread, callsTo } = await asked({}, { editsPerSecond: 1000 });
  const cases = [
    [429, { code: 'rate_limited', retryAfterMs: 1000 }],
    [230020, { code: 'rate_limited' }],
    [{ code: 230020 }, { code: 'rate_limited' }],
    [99991403, { code: 'quota_spent', message: expect.stringContaining('this month') }],
    [503, { code: 'unavailable' }],
    [502, { code: 'unknown_outcome' }],
    [200, { code: 'unknown_outcome' }],
    [230031, { code: 'message_gone' }],
    [230002, { code: 'thread_gone' }],
    [99991672, { code: 'unauthorised' }],
    [{ code: 987654 }, { code: 'rejected' }],
  ] as const;
  for (const [at, [fault, error]] of cases.entries()) {
    feishu.fail('message.patch', fault);
    await expect(chat.edit(thread, `om_${at}`, textView('x'))).rejects.toMatchObject(error);
  }
  expect(callsTo('message.patch')).toHaveLength(cases.length);
});

test('a rejected token is replaced once, for all the calls that met it', async () => {
  const { feishu, chat, thread, callsTo } = await asked();
  feishu.expireTokens();
  await Promise.all(['a', 'b', 'c'].map((key) => chat.post(thread, key, textView(key))));
  expect(feishu.replies(thread.id)).toHaveLength(3);
  expect(callsTo('token')).toHaveLength(2);

  feishu.fail('reaction.create', 99991663, 9);
  await expect(chat.react(thread, thread.id)).rejects.toMatchObject({ code: 'unauthorised' });
  expect(callsTo('reaction.create')).toHaveLength(2);
});

test('a post whose response was lost is found after a restart, and not by a tag that another app copied', async () => {
  const { feishu, chat, thread, restart, callsTo } = await asked();
  feishu.fail('message.reply', 'lost');
  await chat.post(thread, 'key', textView('queued')).catch(() => {});
  await feishu.alert({ card: JSON.parse(callsTo('message.reply')[0]?.args.content ?? '') }, { thread: thread.id });

  const next = await restart({ collections: memory() });
  expect(await next.find(thread, 'key')).toBe(feishu.replies(thread.id)[0]?.ts);
});

test('where the thread cannot be read, a repeated post is one card that shows the newer view', async () => {
  const { feishu, chat, thread, restart } = await asked();
  feishu.scopes.delete('im:message:readonly');
  feishu.fail('message.reply', 'lost');
  await chat.post(thread, 'key', textView('queued')).catch(() => {});

  const next = await restart();
  await expect(next.find(thread, 'key')).rejects.toMatchObject({ code: 'unauthorised' });
  await next.post(thread, 'key', textView('done'));
  expect(feishu.replies(thread.id)).toMatchObject([{ text: 'done' }]);
});

test('a file is posted once after a lost response, and again when it is asked for again', async () => {
  const { feishu, chat, thread } = await asked();
  const file = { name: '改动.diff', content: '' };
  feishu.fail('message.reply', 'lost');
  await chat.attach(thread, file).catch(() => {});
  await chat.attach(thread, file);
  expect(feishu.files).toMatchObject([{ name: '改动.diff', content: '\n', thread: thread.id }]);

  await chat.attach(thread, file);
  expect(feishu.files).toHaveLength(2);
});

test('an upload that is refused inside HTTP 200, or is too big, fails', async () => {
  const { feishu, chat, thread, callsTo } = await asked();
  feishu.fail('file.create', { code: 234001 });
  for (const content of ['a', 'a'.repeat(31_000_000)]) {
    await expect(chat.attach(thread, { name: 'a.diff', content })).rejects.toMatchObject({ code: 'rejected' });
  }
  expect(callsTo('file.create')).toHaveLength(1);
});

test('when the request is recalled, posts go on under the card while there is one', async () => {
  const { feishu, chat, thread } = await asked();
  await chat.post(thread, 'one', textView('first'));
  feishu.deleteMessage({ ts: thread.id });
  await chat.post(thread, 'two', textView('second'));
  expect(feishu.replies(thread.id)).toHaveLength(2);

  for (const reply of feishu.replies(thread.id)) feishu.deleteMessage(reply);
  await expect(chat.post(thread, 'three', textView('third'))).rejects.toMatchObject({ code: 'thread_gone' });
});

test('a card that is refused is offered once more, shorter and without markup', async () => {
  const { feishu, chat, thread, callsTo } = await asked();
  const view = board(row('a', [body('long '.repeat(1000))]));
  feishu.fail('message.reply', 230099);
  expect(await chat.post(thread, 'one', view)).toMatchObject({ shortened: ['answer.md'] });
  expect(feishu.replies(thread.id)).toMatchObject([{ buttons: ['Integrate', 'Diff', 'Discard'] }]);
  expect(callsTo('message.reply')[1]?.args.content).not.toContain('markdown');

  feishu.fail('message.reply', 230099, 9);
  await expect(chat.post(thread, 'two', view)).rejects.toMatchObject({ code: 'rejected' });
  expect(callsTo('message.reply')).toHaveLength(4);
});

test('a mention of someone whom Feishu does not know loses no message', async () => {
  const { feishu, chat, thread } = await asked();
  await chat.post(thread, 'key', textView(say`${mention('nobody')} done`));
  expect(feishu.replies(thread.id)).toMatchObject([{ text: '@nobody done', pings: [] }]);
});

test("content that the tenant's rules refuse is sent without addresses, numbers and answers", async () => {
  const { feishu, chat, thread, callsTo } = await asked();
  const text = 'mail bob@example.com or call 138-0013-8000';
  feishu.fail('message.reply', 230028);
  const shown = await chat.post(thread, 'key', {
    summary: text,
    parts: [...textView(text).parts, row('a', [body(text)])],
  });

  expect(shown.shortened).toEqual(['answer.md']);
  expect(callsTo('message.reply')[1]?.args.content).not.toMatch(/bob|0013/);
  expect(feishu.replies(thread.id)).toMatchObject([
    { text: expect.stringContaining('content rules'), buttons: ['Integrate', 'Diff', 'Discard'] },
  ]);
});

test('a burst of edits keeps to the rate for one card', async () => {
  const { feishu, chat, thread } = await asked();
  const { messageId } = await chat.post(thread, 'key', textView('0'));
  for (let count = 1; count <= 8; count++) await chat.edit(thread, messageId, textView(count));
  expect(feishu.violations).toEqual([]);
});

test('the pace gives a card that always changes fewer than 50 edits in 30 minutes', async () => {
  const { editGapMs, ageShare = 0 } = (await started()).chat.pace;
  let edits = 0;
  for (let age = 0; age < 30 * 60_000; age += Math.max(editGapMs, age * ageShare)) edits++;
  expect(edits).toBeLessThan(50);
});

test('an id is escaped in a path, which the SDK would leave as it is', async () => {
  const { chat, callsTo } = await started();
  await chat.react?.(threadOf({ channel: 'oc_shop', thread: 'om_1' }), 'om_1/a?b').catch(() => {});
  expect(callsTo('reaction.create').map(({ args }) => args.id)).toEqual(['om_1%2Fa%3Fb']);
});

test('an upload is sent again, whole, when the token turns out to be stale', async () => {
  const { feishu, chat, callsTo } = await started();
  const thread = threadOf(await feishu.mention('go'));
  feishu.fail('file.create', 99991663);
  await chat.attach(thread, { name: '改动.diff', content: '+a\r\n+b\n' });

  expect(callsTo('file.create')).toHaveLength(2);
  expect(feishu.files).toMatchObject([{ name: '改动.diff', content: '+a\r\n+b\n' }]);
});

test('a typed call that fails prints nothing and keeps the token out of its error', async () => {
  const { feishu, chat } = await started();
  const thread = threadOf(await feishu.mention('go'));
  const printers = (['log', 'info', 'warn', 'error', 'debug'] as const).map((name) => vi.spyOn(console, name));
  onTestFinished(() => void vi.restoreAllMocks());
  feishu.fail('message.reply', 500);
  const error = await chat.post(thread, 'key', board(row('a'))).catch((cause) => cause);

  expect(error.code).toBe('unknown_outcome');
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain('Bearer');
  for (const printer of printers) expect(printer).not.toHaveBeenCalled();
});

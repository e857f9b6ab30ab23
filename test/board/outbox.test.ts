import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Outbox } from '../../src/board/outbox/outbox.ts';
import { plain } from '../../src/model/text.ts';
import { textView, type View } from '../../src/model/view.ts';
import { type Chat, ChatError, type ChatErrorCode } from '../../src/ports/chat.ts';
import { openStore } from '../../src/store/store.ts';
import { maskOf } from '../../src/util/mask.ts';
import { tempDir } from '../support/repo.ts';
import { THREAD } from './fixture.ts';

// Minutes pass here, so the clock is fake and the platform is a plain object. The e2e tests use the real SDK.
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const LATENCY_MS = 200;
const log = { debug() {}, info() {}, warn() {}, error() {} };
const [PROGRESS, URGENT] = [{ urgent: false }, { urgent: true }];
const seconds = (count: number) => vi.advanceTimersByTimeAsync(count * 1000);

async function arrange() {
  const { collections } = await openStore(tempDir(), log);
  const messages = new Map<string, string>();
  const calls: { method: string; at: number; id: string; text: string }[] = [];
  const faults: { method: string; code: ChatErrorCode; times: number }[] = [];
  async function call(method: string, id: string, text: string, effect: () => void): Promise<void> {
    calls.push({ method, at: performance.now(), id, text });
    await new Promise((resolve) => setTimeout(resolve, LATENCY_MS));
    const fault = faults.find((one) => one.method === method && one.times-- > 0);
    if (!fault || fault.code === 'unknown_outcome') effect();
    if (fault) throw new ChatError(fault.code, fault.code, fault.code === 'rate_limited' ? 30_000 : undefined);
  }
  const draw = async (method: string, id: string, view: View) => {
    await call(method, id, plain(view.summary), () => messages.set(id, plain(view.summary)));
    return { messageId: id, shortened: view.parts.flatMap((part) => (part.kind === 'body' ? part.fileName : [])) };
  };
  const chat: Chat = {
    platform: 'slack',
    pace: { editsPerMinute: 50, editGapMs: 1500, postGapMs: 1000 },
    start: async () => {},
    stop: async () => {},
    post: (_thread, key, view) => draw('post', key, view),
    edit: (_thread, id, view) => draw('edit', id, view),
    find: async (_thread, key) => (messages.has(key) ? key : undefined),
    attach: (_thread, { name, content }) => call('attach', name, content, () => {}),
    react: async () => {},
  };
  const reopen = () =>
    new Outbox(chat, { collections, settings: () => ({ mask: maskOf(['hunter2']), language: 'en' }), log });
  return {
    messages,
    reopen,
    outbox: reopen(),
    made: (method: string) => calls.filter((one) => one.method === method),
    fail: (method: string, code: ChatErrorCode, times = 1) => faults.push({ method, code, times }),
  };
}

test('twenty busy boards stay within the budget, share it, and leave room for every final state', async () => {
  const { outbox, made, messages } = await arrange();
  const boards = Array.from({ length: 20 }, (_, n) => ({ key: `b${n}`, thread: { ...THREAD, channel: `C${n}` } }));
  for (let second = 0; second < 180; second++) {
    for (const { key, thread } of boards) void outbox.show(thread, key, textView(`step ${second}`), PROGRESS);
    await seconds(1);
  }
  const counts = boards.map(({ key }) => made('edit').filter(({ id }) => id === key).length);
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(4);

  for (const { key, thread } of boards) void outbox.show(thread, key, textView('done'), URGENT);
  await vi.advanceTimersByTimeAsync(2 * LATENCY_MS);
  expect([...messages.values()]).toEqual(boards.map(() => 'done'));
  const inMinute = made('edit').map(({ at }) =>
    made('edit').filter((other) => other.at >= at && other.at < at + 60_000),
  );
  expect(Math.max(...inMinute.map(({ length }) => length))).toBeLessThanOrEqual(50);
});

test('only the newest view is sent, and an unchanged one is not', async () => {
  const { outbox, made } = await arrange();
  for (const text of ['one', 'two', 'three', 'three']) {
    void outbox.show(THREAD, 'board', textView(text), URGENT);
    await vi.advanceTimersByTimeAsync(LATENCY_MS / 5);
  }
  await seconds(5);
  await outbox.show(THREAD, 'board', textView('three'), URGENT);
  expect([...made('post'), ...made('edit')].map(({ text }) => text)).toEqual(['one', 'three']);
});

test('a rate limit holds every edit for as long as it says, and the final state then lands', async () => {
  const { outbox, made, fail, messages } = await arrange();
  for (const key of ['a', 'b']) void outbox.show(THREAD, key, textView('running'), URGENT);
  await seconds(5);
  fail('edit', 'rate_limited');
  void outbox.show(THREAD, 'a', textView('progress'), PROGRESS);
  await seconds(1);
  for (const key of ['a', 'b']) void outbox.show(THREAD, key, textView('done'), URGENT);
  await seconds(28);
  expect(made('edit')).toHaveLength(1);
  await seconds(3);
  expect([...messages.values()]).toEqual(['done', 'done']);
});

test('an outage is retried with growing pauses, and a thread that is gone is not', async () => {
  const { outbox, made, fail, messages } = await arrange();
  fail('post', 'unavailable', 14);
  void outbox.reply(THREAD, 'reply', textView('hello'));
  await seconds(300);
  expect(made('post').length).toBeLessThan(12);
  await seconds(300);
  expect(messages.get('reply')).toBe('hello');

  fail('post', 'thread_gone', 100);
  const delivery = outbox.show(THREAD, 'board', textView('done'), URGENT);
  await seconds(600);
  expect([await delivery, made('post').length]).toEqual([false, 16]);
});

test('nothing is posted twice after a lost response, even by the next process', async () => {
  const { outbox, made, fail, reopen, messages } = await arrange();
  fail('post', 'unknown_outcome', 3);
  const elsewhere = (id: string) => ({ ...THREAD, id });
  const deliveries = [
    outbox.show(elsewhere('1'), 'board', textView('running'), URGENT),
    outbox.once(elsewhere('2'), 'notice', textView('notice')),
    outbox.reply(elsewhere('3'), 'reply', textView('reply')),
    outbox.reply(elsewhere('3'), 'unsent', textView('unsent')),
  ];
  await vi.advanceTimersByTimeAsync(LATENCY_MS + 1);
  outbox.stop();
  expect(await Promise.all(deliveries)).toEqual([false, false, false, false]);

  const next = reopen();
  next.resend(await next.unsent());
  void next.show(elsewhere('1'), 'board', textView('done'), URGENT);
  void next.once(elsewhere('2'), 'notice', textView('notice'));
  await seconds(10);
  expect(
    made('post')
      .map(({ id }) => id)
      .sort(),
  ).toEqual(['board', 'notice', 'reply', 'unsent']);
  expect(messages.get('board')).toBe('done');
  expect((await next.unsent()).size).toBe(0);
});

test.each(['message_gone', 'thread_gone'] as const)(
  'after %s a board is posted anew: a few times, and then for its end',
  async (code) => {
    const { outbox, made, fail } = await arrange();
    fail('edit', code, 100);
    for (let step = 0; step < 10; step++) {
      void outbox.show(THREAD, 'board', textView(`step ${step}`), PROGRESS);
      await seconds(5);
    }
    void outbox.show(THREAD, 'board', textView('done'), URGENT);
    await seconds(5);
    expect(made('post').map(({ text }) => text)).toEqual(['step 0', 'step 1', 'step 2', 'step 3', 'done']);
    expect(made('edit')).toHaveLength(4);
  },
);

test('a refused view arrives in short form with its text attached, masked, or with word that it could not be', async () => {
  const { outbox, made, fail, messages } = await arrange();
  const view: View = {
    summary: 'key hunter2',
    parts: [{ kind: 'body', format: 'code', text: 'is hunter2', fileName: 'a.txt' }],
  };
  fail('post', 'rejected');
  void outbox.show(THREAD, 'board', view, URGENT);
  await seconds(5);
  expect(messages.get('board')).toBe('key [secret]');
  expect(made('attach').map(({ text }) => text)).toEqual(['is [secret]']);

  fail('attach', 'unauthorised', 100);
  void outbox.attach(THREAD, 'diff', { name: 'a.diff', content: '+' });
  await seconds(60);
  expect([...messages.values()].at(-1)).toBe('I could not attach `a.diff`: unauthorised');
});

test('a spent quota stops all calls for an hour, and drops nothing', async () => {
  const { outbox, made, fail, messages } = await arrange();
  fail('post', 'quota_spent');
  void outbox.show(THREAD, 'board', textView('done'), URGENT);
  await seconds(1);
  void outbox.reply({ ...THREAD, id: 'other' }, 'reply', textView('hello'));
  await seconds(3500);
  expect(made('post')).toHaveLength(1);
  await seconds(200);
  expect(messages.size).toBe(2);
});

test.each([
  ['unauthorised', 9 * 60, 12 * 60],
  ['unavailable', 23 * 3600, 25 * 3600],
] as const)(
  'a call that is always %s is given up in the end, and can be made again later',
  async (code, still, over) => {
    const { outbox, made, fail } = await arrange();
    fail('post', code, Number.POSITIVE_INFINITY);
    const outcome = vi.fn();
    void outbox.show(THREAD, 'board', textView('done'), URGENT).then(outcome);
    await seconds(still);
    expect(outcome).not.toHaveBeenCalled();
    await seconds(over - still);
    expect(outcome).toHaveBeenCalledWith(false);

    const attempts = made('post').length;
    await seconds(3600);
    expect(made('post')).toHaveLength(attempts);
  },
);

test('bytes keep their encoding, and a secret among them is masked', async () => {
  const { outbox, made } = await arrange();
  const base64 = (text: string) => Buffer.from(text, 'latin1').toString('base64');
  void outbox.attach(THREAD, 'key', { name: 'a.db', content: base64('\xff\0hunter2\x80'), encoding: 'base64' });
  await seconds(10);
  expect(made('attach')).toMatchObject([{ text: base64('\xff\0[secret]\x80') }]);
});

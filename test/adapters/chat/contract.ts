import { describe, expect, onTestFinished, test } from 'vitest';
import { mention, say } from '../../../src/model/text.ts';
import { scopeOf } from '../../../src/model/thread.ts';
import { textView, type View } from '../../../src/model/view.ts';
import { ChatError, type Inbox } from '../../../src/ports/chat.ts';
import { apps, changes, samples } from './contract-hearing.ts';
import { places } from './contract-places.ts';
import type { Ability, Heard, Open, Sample, Subject } from './driver.ts';

export type { Subject, Written } from './driver.ts';

const OPTIONAL: { [A in Ability]: (open: Open<A>, all: Sample[]) => void } = {
  history,
  files,
  faults,
  connection,
  mentions,
  changes,
  places,
  apps,
  samples,
};

/** What the host relies on in any `Chat`. */
export function describeChatContract<A extends Ability>(subject: Subject<A>): void {
  const open: Open<A> = async () => {
    const heard: Omit<Heard, 'inbox' | 'reconnections'> = {
      messages: [],
      clicks: [],
      edits: [],
      deletions: [],
      appMessages: [],
    };
    let reconnections = 0;
    const inbox: Inbox = {
      message: async (message) => void heard.messages.push(message),
      click: async (click) => void heard.clicks.push(click),
      edited: async (message) => void heard.edits.push(message),
      deleted: async (message) => void heard.deletions.push(message),
      appMessage: async (message) => void heard.appMessages.push(message),
      reconnected: () => void reconnections++,
    };
    const driver = await subject.open(inbox);
    onTestFinished(() => expect(driver.violations?.() ?? []).toEqual([]));
    return { ...driver, ...heard, inbox, reconnections: () => reconnections };
  };

  describe(`${subject.name} keeps the chat contract`, () => {
    hearing(open);
    showing(open);
    for (const ability of subject.abilities) describe(ability, () => OPTIONAL[ability](open, subject.samples ?? []));
  });
}

function board(title: string, labels: string[], answer = ''): View {
  const buttons = labels.map((label) => ({ label, action: `${label.toLowerCase()} k3f9a` }));
  const bodies = answer ? [{ kind: 'body', format: 'markdown', text: answer, fileName: 'answer.md' } as const] : [];
  return {
    summary: title,
    parts: [{ kind: 'row', id: 'k3f9a', state: 'running', title, details: [], bodies, buttons }],
  };
}

function hearing(open: Open): void {
  test('a request arrives as it was typed, and the same when it is delivered again', async () => {
    const { chat, ask, person, messages } = await open();
    const text = 'if (a < b && c > d) run setup.py —fresh “now” &amp; 修复登录\nsee https://example.com/?a=1&b=2';
    const { thread, id, redeliver } = await ask(text);
    await redeliver();

    expect(thread.platform).toBe(chat.platform);
    expect(messages[0]).toMatchObject({ thread, id, person, text, addressed: true });
    for (const message of messages) expect(message).toMatchObject({ thread, id, text });
  });

  test('a reply shares the scope of its thread, and another thread has its own', async () => {
    const { ask, messages } = await open();
    const first = await ask('first');
    await ask('other');
    await ask('reply', first.thread);

    const heard = ['first', 'other', 'reply'].flatMap((text) => messages.find((one) => one.text === text) ?? []);
    expect(heard.map(({ thread }) => scopeOf(thread) === scopeOf(first.thread))).toEqual([true, false, true]);
    expect(new Set(heard.map(({ id }) => id)).size).toBe(3);
  });

  test('each press of a button is a click of its own', async () => {
    const { chat, ask, click, person, clicks } = await open();
    const { thread } = await ask('go');
    const { messageId } = await chat.post(thread, 'key', board('done', ['Integrate', 'Diff']));
    await click(thread, messageId, 'Diff');
    await click(thread, messageId, 'Diff');

    const expected = { thread, person, action: 'diff k3f9a' };
    expect(clicks).toMatchObject([expected, expected]);
    expect(clicks[0]?.id).not.toBe(clicks[1]?.id);
  });

  test('nothing that the bot does comes back to it as a message', async () => {
    const { chat, ask, messages, edits, appMessages } = await open();
    const { thread, id } = await ask('go');
    const { messageId } = await chat.post(thread, 'key', textView('cancel'));
    await chat.edit(thread, messageId, textView('status'));
    await chat.attach(thread, { name: 'a.diff', content: '+a\n' });
    await chat.react(thread, id);
    await ask('last', thread);

    expect([...new Set(messages.map(({ text }) => text))]).toEqual(['go', 'last']);
    expect([...edits, ...appMessages]).toEqual([]);
  });
}

function showing(open: Open): void {
  test('a message is posted in its thread and edited in place, buttons and all', async () => {
    const { chat, ask, shown } = await open();
    const [{ thread }, other] = [await ask('go'), await ask('elsewhere')];
    const { messageId } = await chat.post(thread, 'key', board('running', ['Cancel']));
    expect(await shown(thread)).toMatchObject([{ id: messageId, buttons: ['Cancel'] }]);

    const done = board('finished', ['Integrate', 'Diff'], 'All 测试 pass.');
    expect(await chat.edit(thread, messageId, done)).toEqual({ messageId, shortened: [] });
    const after = await shown(thread);
    expect(after).toMatchObject([{ id: messageId, buttons: ['Integrate', 'Diff'] }]);
    expect(after[0]?.text).toMatch(/finished.*All 测试 pass\./s);

    await chat.edit(thread, messageId, board('discarded', []));
    expect(await shown(thread)).toMatchObject([{ buttons: [] }]);
    expect(await shown(other.thread)).toEqual([]);
  });

  test('a post is found by its key, also after an edit', async () => {
    const { chat, ask } = await open();
    const { thread } = await ask('go');
    await chat.post(thread, 'one', textView('first'));
    const { messageId } = await chat.post(thread, 'two', textView('second'));
    await chat.edit(thread, messageId, textView('changed'));

    // A platform that drops a repeated post by itself has no need to find it.
    const found = await chat.find(thread, 'two');
    expect(found ?? (await chat.post(thread, 'two', textView('second'))).messageId).toBe(messageId);
    expect(await chat.find(thread, 'never posted')).toBeUndefined();
  });

  test('a huge answer is shown whole or reported as shortened, and keeps its buttons', async () => {
    const { chat, ask, shown } = await open();
    const { thread } = await ask('go');
    const answer = `Start. ${'很长的回答 and more. '.repeat(8000)}The end.`;
    const { shortened } = await chat.post(thread, 'key', board('done', ['Diff'], answer));

    const [seen] = await shown(thread);
    expect(seen?.text).toContain('Start.');
    expect(seen?.buttons).toEqual(['Diff']);
    expect(shortened).toEqual(seen?.text.includes('The end.') ? [] : ['answer.md']);
  });

  test('an attachment arrives unchanged', async () => {
    const { chat, ask, attached } = await open();
    const { thread } = await ask('go');
    const file = { name: 'claude-k3f9a.diff', content: '+\t重点 <&>  \r\n'.repeat(5000) };
    await chat.attach(thread, file);
    expect(await attached(thread)).toMatchObject([file]);
  });

  test('a message can be marked as received, twice too', async () => {
    const { chat, ask, marked } = await open();
    const request = await ask('go');
    expect(await marked(request)).toBe(false);
    await chat.react(request.thread, request.id);
    await chat.react(request.thread, request.id);
    expect(await marked(request)).toBe(true);
  });

  test('stopping twice is no error', async () => {
    const { chat } = await open();
    await chat.stop();
    await expect(chat.stop()).resolves.toBeUndefined();
  });
}

function history(open: Open<'history'>): void {
  test('it is the newest messages before the request, oldest first, without those of the bot', async () => {
    const { chat, ask, history, person, messages } = await open();
    const { thread } = await history.say('message 0');
    for (let count = 1; count < 60; count++) await history.say(`message ${count}`, thread);
    await chat.post(thread, 'key', textView('by the bot'));
    await ask('a < b', thread);
    const { id } = await ask('fix this', thread);
    await history.say('later', thread);

    const before = messages.find((message) => message.id === id);
    expect(before).toMatchObject({ isReply: true, at: expect.any(Number) });
    const remarks = (await chat.history?.(thread, { before, limit: 3 })) ?? [];
    expect(remarks).toMatchObject([
      { text: 'message 58', author: person, byPerson: true, addressed: false },
      { text: 'message 59' },
      { text: 'a < b', addressed: true },
    ]);
    expect(remarks.map(({ at }) => at)).toEqual(remarks.map(({ at }) => at).toSorted((a, b) => a - b));
    expect(await chat.history?.(thread, { limit: 2 })).toMatchObject([{ id, text: 'fix this' }, { text: 'later' }]);
  });

  test('the alert of another app starts nothing, and is there to be read', async () => {
    const { chat, ask, history, messages } = await open();
    const thread = await history.alert('TypeError in checkout');
    await ask('fix this', thread);

    expect([...new Set(messages.map(({ text }) => text))]).toEqual(['fix this']);
    expect(await chat.history?.(thread, { before: messages[0], limit: 50 })).toMatchObject([
      { text: expect.stringContaining('TypeError in checkout'), byPerson: false },
    ]);
  });
}

function files(open: Open<'files'>): void {
  test('a shared file is downloaded unchanged, unless it is over the cap', async () => {
    const { chat, files, messages } = await open();
    const content = Uint8Array.from({ length: 100_000 }, (_, at) => at % 256);
    await files.share('../崩溃 log.bin', content);

    const [file = { name: '', ref: '' }] = messages.flatMap((message) => message.files ?? []);
    const download = (most: number, signal = new AbortController().signal) =>
      chat.download?.({ ...file, bytes: undefined }, most, signal);
    expect(file.name).toBe('../崩溃 log.bin');
    expect(Buffer.from((await download(content.length)) ?? []).equals(content)).toBe(true);
    expect(await download(content.length - 1)).toBeUndefined();
    await expect(download(content.length, AbortSignal.abort())).rejects.toBeDefined();
  });
}

function faults(open: Open<'faults'>): void {
  test.each([
    ['rate_limit', ['rate_limited']],
    ['server_error', ['unavailable', 'unknown_outcome']],
    ['lost', ['unknown_outcome']],
  ] as const)('an edit that meets a fault (%s) says so, and the next one works', async (fault, codes) => {
    const { chat, ask, shown, faults } = await open();
    const { thread } = await ask('go');
    const { messageId } = await chat.post(thread, 'key', textView('queued'));
    faults.fail('edit', fault);

    const error = await chat.edit(thread, messageId, textView('running')).catch((cause) => cause);
    expect(error).toBeInstanceOf(ChatError);
    expect(codes).toContain(error.code);
    await chat.edit(thread, messageId, textView('done'));
    expect(await shown(thread)).toMatchObject([{ text: expect.stringContaining('done') }]);
  });

  test('a post whose response was lost ends as one message', async () => {
    const { chat, ask, shown, faults } = await open();
    const { thread } = await ask('go');
    const post = () => chat.post(thread, 'key', textView('queued'));
    faults.fail('post', 'lost');
    await expect(post()).rejects.toMatchObject({ code: 'unknown_outcome' });

    const id = (await chat.find(thread, 'key')) ?? (await post()).messageId;
    expect(await shown(thread)).toMatchObject([{ id }]);
  });

  test('a deleted message is gone', async () => {
    const { chat, ask, faults } = await open();
    const { thread } = await ask('go');
    const { messageId } = await chat.post(thread, 'key', textView('queued'));
    faults.remove(thread, messageId);
    await expect(chat.edit(thread, messageId, textView('done'))).rejects.toMatchObject({ code: 'message_gone' });
  });
}

function connection(open: Open<'connection'>): void {
  test('a dropped connection is reopened, and the inbox is told', async () => {
    const { ask, connection, messages, reconnections } = await open();
    await ask('first');
    expect(reconnections()).toBe(0);
    connection.drop();

    await expect.poll(reconnections).toBe(1);
    await ask('still there?');
    expect(messages.at(-1)?.text).toBe('still there?');
  });
}

function mentions(open: Open<'mentions'>): void {
  test('only a mention of ours notifies anyone', async () => {
    const { chat, ask, shown, person } = await open();
    const { thread } = await ask('go');
    const markup = '<!channel> <@UBOB> @here <at id=all></at> <at user_id="all">everyone</at>';
    await chat.post(thread, 'theirs', board(markup, [], markup));
    await chat.post(thread, 'ours', textView(say`${mention(person)} done: ${markup}`));
    expect((await shown(thread)).map(({ pings }) => pings)).toEqual([[], [person]]);
  });
}

import { expect, test } from 'vitest';
import { MAIN_THREAD } from '../../../src/model/thread.ts';
import { textView, type View } from '../../../src/model/view.ts';
import type { Open } from './driver.ts';

const WITH_BUTTON: View = {
  summary: 'done',
  parts: [{ kind: 'buttons', buttons: [{ label: 'Diff', action: 'diff k3f9a' }] }],
};

export function places(open: Open<'places'>): void {
  test('a thread that the bot opens takes its posts, and replies and clicks come back in it', async () => {
    const { chat, places, ask, click, shown, messages, clicks } = await open();
    const thread = await chat.openThread?.(places.channel, 'nightly', textView('Nightly run'));
    expect.assert(thread);
    expect(await places.posts(places.channel)).toMatchObject([{ text: 'Nightly run' }]);

    const { messageId } = await chat.post(thread, 'board', WITH_BUTTON);
    await click(thread, messageId, 'Diff');
    await ask('and the other test', thread);
    expect((await shown(thread)).at(-1)).toMatchObject({ id: messageId, buttons: ['Diff'] });
    expect(await places.posts(places.channel)).toHaveLength(1);
    expect([clicks[0]?.thread, messages[0]?.thread]).toEqual([thread, thread]);
  });

  test('the main thread of a direct chat has top-level messages, which are edited, found and clicked', async () => {
    const { chat, places, click, clicks } = await open();
    const main = { ...(await places.direct('go')).thread, id: MAIN_THREAD };
    const { messageId } = await chat.post(main, 'key', textView('running'));
    await chat.edit(main, messageId, WITH_BUTTON);
    await click(main, messageId, 'Diff');

    expect(await places.posts(main.channel)).toMatchObject([{ id: messageId, buttons: ['Diff'] }]);
    expect(clicks).toMatchObject([{ thread: main }]);
    const found = await chat.find(main, 'key');
    expect(found ?? (await chat.post(main, 'key', WITH_BUTTON)).messageId).toBe(messageId);
    expect(await chat.find(main, 'never posted')).toBeUndefined();
  });

  test('the history of the main thread is the newest top-level messages', async () => {
    const { chat, places, messages } = await open();
    const main = { ...(await places.direct('message 0')).thread, id: MAIN_THREAD };
    for (let count = 1; count < 25; count++) await places.direct(`message ${count}`);
    await chat.post(main, 'key', textView('by the bot'));
    await places.direct('fix this');
    await places.direct('later');

    const before = messages.find(({ text }) => text === 'fix this');
    const earlier = (await chat.history?.(main, { before, limit: 22 })) ?? [];
    expect(earlier.map(({ text }) => text)).toEqual(Array.from({ length: 22 }, (_, at) => `message ${at + 3}`));
    expect(earlier[0]?.addressed).toBe(true);
  });

  test('bytes are attached unchanged', async () => {
    const { chat, places } = await open();
    const main = { ...(await places.direct('get logo.png')).thread, id: MAIN_THREAD };
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    await chat.attach(main, { name: 'logo.png', content: bytes.toString('base64'), encoding: 'base64' });
    await expect.poll(() => places.uploads(main.channel)).toMatchObject([{ name: 'logo.png', bytes }]);
  });

  test('people and channels have names, and threads have links of their own', async () => {
    const { chat, places, ask, person } = await open();
    expect(await chat.nameOf?.({ person })).toBe('alice');
    expect(await chat.nameOf?.({ channel: places.channel })).toBe('main');

    const [{ thread: first }, { thread: second }] = [await ask('first'), await ask('second')];
    const main = { ...(await places.direct('go')).thread, id: MAIN_THREAD };
    for (const thread of [first, second]) await chat.post(thread, thread.id, textView('done'));
    const links = await Promise.all([first, second, main].map((thread) => chat.link?.(thread)));
    expect(links).toEqual([first, second, main].map(({ channel }) => expect.stringMatching(`^http.*${channel}`)));
    expect(new Set(links).size).toBe(3);
  });
}

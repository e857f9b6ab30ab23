import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { board, startWeb, threadOf, WELCOME } from './fixture.ts';

describe('from the page', () => {
  test('a message reaches the bot as it was typed', async () => {
    const { client, messages } = await startWeb();
    const text = '  修复 <b>login</b>\n\nplease ';
    await client.send(text, 't1', 'm1');
    expect(messages).toEqual([{ thread: threadOf('t1'), id: 'm1', person: 'you', text, addressed: true }]);
  });

  test('a message that the bot could not take is sent again as a replay, and shown once', async () => {
    const { client, inbox, messages, chat, logged } = await startWeb();
    const take = inbox.message;
    inbox.message = () => Promise.reject(new Error('the disk is full'));
    await expect(client.send('fix it', 't1', 'm1')).rejects.toThrow('503');
    inbox.message = take;
    await client.send('fix it', 't1', 'm1');

    expect(messages).toMatchObject([{ id: 'm1' }]);
    expect(await client.messages('t1')).toHaveLength(1);
    expect(logged).toEqual([expect.stringContaining('the disk is full')]);
    expect(logged[0]).not.toContain(new URL(chat.url()).pathname);
  });

  test('a reply made while the bot takes a message stands below it', async () => {
    const { client, inbox, chat } = await startWeb();
    inbox.message = async ({ thread }) => void (await chat.post(thread, 'turn', board('running')));
    expect(await client.messages(await client.send('fix it'))).toMatchObject([{ from: 'you' }, { from: 'bot' }]);
  });

  test('each press is a click of its own', async () => {
    const { client, chat, clicks } = await startWeb();
    await chat.post(threadOf('t1'), 'turn', board('succeeded'));
    await client.click('t1', 'Diff');
    await client.click('t1', 'Diff');
    expect(clicks[0]).toMatchObject({ thread: threadOf('t1'), person: 'you', action: 'diff' });
    expect(new Set(clicks.map(({ id }) => id)).size).toBe(2);
  });
});

describe('from the bot', () => {
  test('an edit replaces the message where it stands, and nothing is shortened', async () => {
    const { client, chat } = await startWeb();
    const { messageId } = await chat.post(threadOf('t1'), 'turn', board('running'));
    await client.send('thanks', 't1');
    const answer = 'word '.repeat(50_000);

    expect(await chat.edit(threadOf('t1'), messageId, board('succeeded', answer))).toEqual({
      messageId,
      shortened: [],
    });
    expect(await client.messages('t1')).toMatchObject([
      { text: `claude\n${answer}`, buttons: ['Diff'] },
      { text: 'thanks' },
    ]);
  });

  test('a post is found by its key, in its own thread only', async () => {
    const { chat } = await startWeb();
    const { messageId } = await chat.post(threadOf('t1'), 'turn', board('running'));
    expect(await chat.find(threadOf('t1'), 'turn')).toBe(messageId);
    expect(await chat.find(threadOf('t1'), 'other')).toBeUndefined();
    expect(await chat.find(threadOf('t2'), 'turn')).toBeUndefined();
  });

  test('posts made at once all arrive, in order', async () => {
    const { chat, client } = await startWeb();
    const keys = Array.from({ length: 12 }, (_, index) => String(index));
    await Promise.all(keys.map((key) => chat.post(threadOf('t1'), key, board('running', key))));
    expect((await client.messages('t1')).map(({ text }) => text)).toEqual(keys.map((key) => `claude\n${key}`));
  });

  test('a file is served as text, whatever its name', async () => {
    const { chat, client } = await startWeb();
    await chat.attach(threadOf('t1'), { name: 'page.html', content: '<p>é</p>' });
    const [entry] = (await client.snapshot('t1')).entries;
    const response = await fetch(`${chat.url()}api/files/${entry?.id}`);

    expect(entry).toMatchObject({ name: 'page.html', bytes: 9 });
    expect(response.headers.get('content-type')).toMatch(/^text\/plain/);
    expect(await response.text()).toBe('<p>é</p>');
  });

  test('failures carry the codes that the outbox acts on', async () => {
    const { chat, store } = await startWeb();
    await expect(chat.edit(threadOf('t1'), 'none', board('failed'))).rejects.toMatchObject({ code: 'message_gone' });
    store.close();
    await expect(chat.post(threadOf('t1'), 'turn', board('failed'))).rejects.toMatchObject({ code: 'unavailable' });
  });
});

describe('an open tab', () => {
  test('gets only what changed, and of other threads only their line in the list', async () => {
    const { chat, client } = await startWeb();
    await client.send('fix   it\nnow', 't1');
    const { messageId } = await chat.post(threadOf('t1'), 'turn', board('running'));
    const updates = client.updates('t1');
    const next = async () => (await updates.next()).value;
    expect(await next()).toMatchObject({ welcome: WELCOME, threads: [{ title: 'fix it now' }] });

    await chat.edit(threadOf('t1'), messageId, board('running', 'Nearly there'));
    expect(await next()).toMatchObject({ kind: 'entry', entry: { view: board('running', 'Nearly there') } });
    await client.send('something else', 't2');
    expect(await next()).toMatchObject({ kind: 'thread', thread: { id: 't2' } });
    await chat.edit(threadOf('t1'), messageId, board('failed'));
    expect(await next()).toMatchObject({ kind: 'entry', entry: { id: messageId } });
    await updates.return(undefined);
  });

  test('does not keep the bot from stopping', async () => {
    const { chat, client } = await startWeb();
    const updates = client.updates('t1');
    await updates.next();
    await chat.stop();
    await expect(updates.next()).rejects.toThrow();
  });
});

describe('starting', () => {
  test('after a restart the messages, reactions, buttons and files are still there', async () => {
    const before = await startWeb();
    const file = { name: 'k3f9a.patch', content: '+added\n' };
    await before.client.send('fix it', 't1', 'm1');
    await before.chat.react(threadOf('t1'), 'm1');
    const { messageId } = await before.chat.post(threadOf('t1'), 'turn', board('running'));
    await before.chat.attach(threadOf('t1'), file);

    const { chat, client, clicks } = await before.restart();
    await chat.edit(threadOf('t1'), messageId, board('interrupted'));
    await client.click('t1', 'Diff');
    expect(await client.messages('t1')).toMatchObject([{ text: 'fix it', received: true }, { id: messageId }]);
    expect(await client.files('t1')).toEqual([file]);
    expect(clicks).toHaveLength(1);
  });

  test('a damaged message is reported, and the rest of its thread still opens', async () => {
    const { client, store, logged } = await startWeb();
    await client.send('first', 't1', 'm1');
    await client.send('second', 't1', 'm2');
    await store.collections('web-entries', z.unknown()).set('t1/m1', { kind: 'message' });
    expect(await client.messages('t1')).toMatchObject([{ text: 'second' }]);
    expect(logged).toEqual([expect.stringContaining('t1/m1')]);
  });

  test('a port in use is one line that names the setting', async () => {
    const port = Number(new URL((await startWeb()).chat.url()).port);
    await expect(startWeb({ port })).rejects.toThrow(new RegExp(`^.* port ${port}: it is in use.* web\\.port .*$`));
  });
});

import { expect, test } from 'vitest';
import type { Open, Sample } from './driver.ts';

export function changes(open: Open<'changes'>): void {
  test('an edit arrives under the id and the thread that the message had, and is no new message', async () => {
    const { changes, person, messages, edits } = await open();
    const remark = await changes.say('the login is broken');
    await changes.edit(remark, 'fix the login');

    const { thread, id } = remark;
    await expect.poll(() => edits).toMatchObject([{ thread, id, person, text: 'fix the login', addressed: true }]);
    expect(messages.filter(({ addressed }) => addressed)).toEqual([]);
  });

  test('a deletion names its message, whether or not that has replies', async () => {
    const { chat, ask, changes, deletions } = await open();
    const first = await ask('first');
    const [reply, alone] = [await ask('reply', first.thread), await ask('alone')];
    for (const message of [first, reply, alone]) await changes.remove(message);

    const { channel } = first.thread;
    const expected = [first, reply, alone].map(({ id }) => ({ platform: chat.platform, channel, id }));
    await expect.poll(() => deletions).toEqual(expected);
  });
}

export function apps(open: Open<'apps'>): void {
  test('what another app writes arrives with its id, and never as a request', async () => {
    const { apps, messages, appMessages } = await open();
    const { thread, app } = await apps.alert('TypeError in checkout');

    const alert = { thread, text: 'TypeError in checkout', app: expect.arrayContaining([app]) };
    await expect.poll(() => appMessages).toMatchObject([alert]);
    expect(messages).toEqual([]);
  });
}

export function samples(open: Open<'samples'>, all: Sample[]): void {
  test('each kind of message is read, or named as unread, in a request and in history alike', async () => {
    const { chat, samples, messages } = await open();
    expect(all).not.toEqual([]);
    for (const sample of all) {
      const { name, text = '', quoted, files, unread } = sample;
      const { thread, id } = await samples.send(sample);
      await expect.poll(() => messages.map((message) => message.id), { message: name }).toContain(id);
      const request = messages.find((message) => message.id === id);
      const [earlier] = (await chat.history?.(thread, { limit: 1 })) ?? [];

      expect.soft([request?.text, request?.quoted], name).toEqual([text, quoted]);
      const whole = text && quoted ? `${text}\n${quoted.replace(/^/gm, '> ')}` : (quoted ?? text);
      expect.soft(earlier?.text, `${name}, in history`).toBe(whole);
      for (const read of [request, earlier]) {
        expect.soft([read?.files?.map((file) => file.name), read?.unread], name).toEqual([files, unread]);
      }
    }
  });
}

import { expect, test } from 'vitest';
import type { Alert } from '../../../support/slack/index.ts';
import { started, threadOf } from './setup.ts';

const section = (text: string) => ({ type: 'section', text: { type: 'mrkdwn', text } });

test('a long thread gives its newest messages, each once', async () => {
  const { slack, chat, messages } = await started();
  const first = await slack.say('0', { undelivered: true });
  for (let count = 1; count < 120; count++) await slack.say(`${count}`, { thread: first.thread, undelivered: true });
  const texts = async (limit: number) => (await chat.history?.(threadOf(first), { limit }))?.map(({ text }) => text);
  const all = Array.from({ length: 120 }, (_, at) => `${at}`);

  expect(await texts(50)).toEqual(all.slice(70));
  expect(await texts(500)).toEqual(all);
  expect(await chat.history?.(threadOf(first), { before: { id: first.ts }, limit: 50 })).toEqual([]);
  expect(messages).toEqual([]);
});

test.each<[string, Alert, string]>([
  [
    'attachments',
    {
      text: 'Alert triggered',
      attachments: [
        {
          fallback: 'a summary',
          title: 'TypeError',
          title_link: 'https://example.com/1',
          text: 'at &lt;anonymous&gt;',
          fields: [{ title: 'env', value: 'prod' }],
          footer: 'SHOP-1',
        },
        { fallback: 'only a summary' },
        { blocks: [section('in a block')] },
      ],
    },
    'Alert triggered\nTypeError (https://example.com/1)\nat <anonymous>\nenv: prod\nSHOP-1\nonly a summary\nin a block',
  ],
  [
    'blocks',
    {
      text: 'Build failed',
      blocks: [
        { type: 'header', text: { type: 'plain_text', text: 'Build failed' } },
        { ...section('<https://example.com/2|run 2> <@UBOT>'), fields: [{ type: 'mrkdwn', text: 'a &amp; b' }] },
        { type: 'actions', elements: [{ type: 'button', text: { type: 'plain_text', text: 'Resolve' } }] },
        {
          type: 'rich_text',
          elements: [
            {
              type: 'rich_text_section',
              elements: [
                { type: 'text', text: 'by ' },
                { type: 'user', user_id: 'UBOB' },
              ],
            },
            { type: 'rich_text_preformatted', elements: [{ type: 'text', text: 'a <b> &amp;' }] },
          ],
        },
      ],
    },
    'Build failed\nrun 2 (https://example.com/2) @UBOT\na & b\n[Resolve]\nby @UBOB\na <b> &amp;',
  ],
])('an alert made of %s is read for what it says', async (_kind, alert, text) => {
  const { slack, chat, messages } = await started();
  const sent = await slack.alert(alert);

  expect(await chat.history?.(threadOf(sent), { limit: 50 })).toEqual([
    { id: sent.ts, at: expect.any(Number), author: 'Sentry', byPerson: false, addressed: false, text },
  ]);
  expect(messages).toEqual([]);
});

test('files and forwarded messages count, and joins, previews and deleted files do not', async () => {
  const { slack, chat } = await started();
  const first = await slack.say('', { files: [{ name: 'crash.png', content: 'png' }] });
  const reply = (text: string, fields: object) => slack.say(text, { thread: first.thread, fields });
  await reply('has joined', { subtype: 'channel_join' });
  await reply('', { files: [{ id: 'F1', mode: 'tombstone' }] });
  await reply('see', {
    attachments: [
      { from_url: 'https://example.com', text: 'a preview' },
      { is_share: true, author_name: 'Bob', text: 'it broke' },
    ],
  });

  expect(await chat.history?.(threadOf(first), { limit: 50 })).toMatchObject([
    { text: '', files: [{ name: 'crash.png', bytes: 3 }] },
    { text: 'see\n> Bob\n> it broke', byPerson: true },
  ]);
});

test('a missed direct message is addressed, and a failure to read has a code', async () => {
  const { slack, chat } = await started();
  const thread = threadOf(await slack.dm('cancel', { undelivered: true }));
  expect(await chat.history?.(thread, { limit: 50 })).toMatchObject([{ text: 'cancel', addressed: true }]);

  slack.fail('conversations.replies', 429);
  await expect(chat.history?.(thread, { limit: 50 })).rejects.toMatchObject({ code: 'rate_limited' });
});

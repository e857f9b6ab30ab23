import { expect, test } from 'vitest';
import { parseContent } from '../../../../adapters/chat/feishu/content.ts';
import { textView } from '../../../../src/model/view.ts';
import { board, row, started, threadOf } from './setup.ts';

const never = () => new Promise<void>(() => {});

test('placeholders become names, and links that Feishu made are undone', async () => {
  const { feishu, messages } = await started();
  const mentions = Array.from({ length: 10 }, (_, at) => `U${at + 2}`);
  const text = 'ask @_user_10 and @_user_2, not @_all: [a.py](http://a.py/) [the spec](https://a.example/s) @_user_99';
  await feishu.mention(text, { raw: true, mentions });
  await feishu.say('@_user_2 look', { raw: true, mentions });

  expect(messages).toMatchObject([
    { addressed: true, text: 'ask @U10 and @U2, not @all: a.py [the spec](https://a.example/s) @_user_99' },
    { addressed: false, text: '@U2 look' },
  ]);
});

test('rich text is read with its code unchanged, and its images can be fetched', async () => {
  const { feishu, chat, messages } = await started();
  const code = `\tif (a < b) {\n  // @_user_1 \`\`\` [x](http://x)\n${'长'.repeat(3000)}}\n`;
  await feishu.mention('fix', {
    post: [
      [
        { tag: 'text', text: 'in ' },
        { tag: 'a', text: 'setup.py', href: 'http://setup.py' },
      ],
      [{ tag: 'code_block', language: 'GO', text: code }],
    ],
    files: [{ name: 'screen.png', content: 'pixels' }],
  });

  const [file = { name: '', ref: '' }] = messages[0]?.files ?? [];
  expect(messages[0]?.text).toBe(`fix\nin setup.py\n\`\`\`\`go\n${code}\`\`\`\``);
  expect(file.name).toBe('image-1.png');
  const download = (ref: string) => chat.download?.({ ...file, ref }, 99, new AbortController().signal);
  expect(String(await download(file.ref))).toBe('pixels');
  await expect(download(`${file.ref}x`)).rejects.toMatchObject({ code: 'rejected', message: 'Feishu answered 234003' });
});

test.each([
  ['post', { zh_cn: { title: 'Build failed', content: [[{ tag: 'text', text: 'main' }]] } }, 'Build failed\nmain'],
  ['interactive', { title: 'Down', elements: [[{ tag: 'text', text: 'api' }]] }, 'Down\napi'],
  ['interactive', { header: { title: { tag: 'plain_text', content: 'Down' }, template: 'red' } }, 'Down'],
  ['post', { content: 7 }, ''],
  ['text', null, ''],
])('a %s of %j says %j', (type, content, text) => {
  const read = parseContent({ id: 'om_1', type, content: JSON.stringify(content) }, []);
  expect(read.quoted ?? read.text).toBe(text);
});

test('other bots, edits and notices are no new message', async () => {
  const { feishu, messages } = await started();
  await feishu.mention('by a bot', { user: 'cli_1111111111111111' });
  await feishu.mention('edited', { fields: { update_time: String(Date.now() + 600_000) } });
  await feishu.dm('', { fields: { message_type: 'system', content: '{"template":"{from_user} joined"}' } });
  expect(messages).toEqual([]);
});

test.each([
  ['fails', () => Promise.reject(new Error('the disk is full')), 'the disk is full', 'error'],
  ['hangs', never, 'not on record in time', 'warning'],
] as const)('when the inbox %s, a message comes again and a click is answered', async (_what, trouble, why, type) => {
  const { feishu, chat, inbox, messages, logged } = await started({ language: 'zh' });
  const request = await feishu.mention('first');
  const { messageId: ts } = await chat.post(threadOf(request), 'key', board(row('a')));
  const { message } = inbox;
  inbox.click = trouble;
  inbox.message = () => {
    inbox.message = message;
    return trouble();
  };

  const [answer] = await Promise.all([feishu.click({ ts }, 'Diff'), feishu.mention('second')]);
  await expect.poll(() => logged.join('\n')).toMatch(new RegExp(`send a message again.*${why}`));
  expect(answer).toEqual({ toast: { type, content: expect.stringContaining('再点一次') } });
  expect(messages.map(({ text }) => text)).toEqual(['first', 'second']);
});

test('a card is not edited before a click on it has been answered', async () => {
  const { feishu, chat, inbox, callsTo } = await started();
  const thread = threadOf(await feishu.mention('go'));
  const { messageId: ts } = await chat.post(thread, 'key', board(row('a')));
  let edited: Promise<unknown> | undefined;
  let editsBeforeAnswer: number | undefined;
  inbox.click = async () => {
    edited = chat.edit(thread, ts, textView('integrated'));
    await chat.react(thread, thread.id);
    editsBeforeAnswer = callsTo('message.patch').length;
  };

  expect(await feishu.click({ ts }, 'Integrate')).toEqual({ toast: { type: 'info', content: 'Received' } });
  await edited;
  expect(editsBeforeAnswer).toBe(0);
  expect(feishu.replies(thread.id)).toMatchObject([{ text: 'integrated' }]);
});

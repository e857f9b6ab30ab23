import { expect, onTestFinished, test, vi } from 'vitest';
import { asOneWord } from '../../../../adapters/chat/shared/names.ts';
import { note, row, started, threadOf } from './setup.ts';

test('both envelopes of a mention, and their redelivery, are the same message', async () => {
  const { slack, messages } = await started();
  const sent = await slack.mention('fix the login test');
  await sent.redeliver();

  const message = {
    thread: threadOf(sent),
    id: sent.ts,
    person: 'UALICE',
    text: 'fix the login test',
    addressed: true,
    at: Math.floor(Number(sent.ts) * 1000),
  };
  expect(messages).toEqual([message, message, message, message]);
});

test('a plain reply belongs to its thread and is not addressed, but a direct message is', async () => {
  const { slack, messages } = await started();
  const first = await slack.say('morning', { channel: 'CSHOP' });
  const reply = await slack.say('cancel', { thread: first.thread, user: 'UBOB' });
  const direct = await slack.dm('status');

  const at = expect.any(Number);
  expect(messages.slice(1)).toEqual([
    { thread: threadOf(first), id: reply.ts, person: 'UBOB', text: 'cancel', addressed: false, at, isReply: true },
    { thread: threadOf(direct), id: direct.ts, person: 'UALICE', text: 'status', addressed: true, direct: true, at },
  ]);
});

test.each([
  'if (a < b && c > d) write &lt; and &amp;amp;',
  'run setup.py then open https://example.com/?a=1&b=2',
  'type <@UBOT> or <!channel> here',
  '“quotes” —flag\n```\n\tindented\n```',
])('the text is what was typed: %j', async (typed) => {
  const { slack, messages } = await started();
  await slack.say(typed);
  expect(messages).toMatchObject([{ text: typed, addressed: false }]);
});

test.each([
  ['hey <@UBOT|threadlane> ask <@UBOB|bob> in <#C1|shop>', 'hey ask @bob in #shop'],
  ['<@UBOT> tell <!here> and <!subteam^S1|@ops>', 'tell @here and @ops'],
  ['<@UBOT> mail <mailto:a@example.com|a@example.com>', 'mail a@example.com'],
  ['<@UBOT> read <https://example.com/spec|the spec>', 'read the spec (https://example.com/spec)'],
  ['<@UBOT> <https://example.com/a|example.com/a>', 'https://example.com/a'],
  ['<@UBOT> <https://example.com/a/long/path|example.com/a/…/path>', 'https://example.com/a/long/path'],
  ['<@UBOT> <https://example.com/a|more…>', 'more… (https://example.com/a)'],
  ['<@UBOT> ```cat <http://setup.py|setup.py> &amp;&amp; ls```', '```cat setup.py && ls```'],
  ['<@UBOT>', ''],
])('tokens are unwrapped: %s', async (wire, text) => {
  const { slack, messages } = await started();
  await slack.say(wire, { raw: true });
  expect(messages[0]).toMatchObject({ text, addressed: true });
});

test('bots, edits, joins and its own echoes are acknowledged and go no further', async () => {
  const { slack, chat, messages } = await started();
  const sent = await slack.mention('from a bot', { fields: { bot_id: 'BOTHER' } });
  await slack.mention('edited', { fields: { edited: { user: 'UALICE', ts: '1.000001' } } });
  await slack.say('has joined', { fields: { subtype: 'channel_join' } });
  await slack.dm('a reminder', { user: 'USLACKBOT' });
  const { messageId } = await chat.post(threadOf(sent), 'key', note('posted'));
  await chat.edit(threadOf(sent), messageId, note('changed'));
  await slack.say('with a file', { fields: { subtype: 'file_share' } });

  expect(messages.map((message) => message.text)).toEqual(['with a file']);
});

test('an event is acknowledged only once the inbox has taken it', async () => {
  const { slack, inbox } = await started();
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const order: string[] = [];
  inbox.message = async ({ text }) => {
    if (text === 'slow') await held;
  };

  const slow = slack.say('slow').then(() => order.push('slow'));
  await slack.say('quick').then(() => order.push('quick'));
  release();
  await slow;
  expect(order).toEqual(['quick', 'slow']);
});

test('an event that the inbox rejects comes again', async () => {
  const { slack, inbox } = await started();
  let calls = 0;
  inbox.message = async () => {
    if (++calls === 1) throw new Error('disk full');
  };
  await slack.dm('hello');
  expect(calls).toBeGreaterThan(1);
});

test('each press of a button is a click of its own, with the action, person and thread', async () => {
  const { slack, chat, clicks } = await started();
  const thread = threadOf(await slack.mention('go'));
  const { messageId: ts } = await chat.post(thread, 'key', { summary: 'board', parts: [row('a'), row('b')] });
  await slack.click({ ts }, 'Diff', { user: 'UBOB', nth: 1 });
  await slack.press({ ts }, 'Diff:b', { user: 'UBOB' });

  const click = { thread, person: 'UBOB', action: 'Diff:b' };
  expect(clicks).toMatchObject([click, click]);
  expect(clicks[0]?.id).not.toBe(clicks[1]?.id);
});

test('a click that the inbox rejects is left unacknowledged, and Bolt prints nothing', async () => {
  const { slack, chat, inbox, logged } = await started();
  const thread = threadOf(await slack.mention('go'));
  const { messageId: ts } = await chat.post(thread, 'key', { summary: 'board', parts: [row('a')] });
  const printers = (['log', 'info', 'warn', 'error', 'debug'] as const).map((name) => vi.spyOn(console, name));
  onTestFinished(() => void vi.restoreAllMocks());
  inbox.click = () => Promise.reject(new Error('disk full'));
  const acknowledged = vi.fn();
  void slack.click({ ts }, 'Diff').then(acknowledged, () => {});
  await expect.poll(() => logged.join()).toMatch(/unacknowledged.*disk full/);
  // Acknowledgements share one socket, so an earlier one would have arrived before this message's.
  await slack.say('later');

  expect(acknowledged).not.toHaveBeenCalled();
  for (const printer of printers) expect(printer).not.toHaveBeenCalled();
});

test('Bolt makes no calls of its own', async () => {
  const { slack } = await started();
  await slack.mention('go');
  expect(slack.calls.map(({ method }) => method)).toEqual(['auth.test', 'apps.connections.open']);
});

test.each([
  ['<@BSTANDIN> fix it', 'fix it', true],
  ['fix it *<@UBOT>*', 'fix it', true],
  ['<@UBOT> why does `<@UBOT>` fail', 'why does `@UBOT` fail', true],
  ['type `<@UBOT> help` or\n```\n<@BSTANDIN>\n```', 'type `@UBOT help` or\n```\n@BSTANDIN\n```', false],
])('a mention counts by either id, and not inside code: %j', async (wire, text, addressed) => {
  const { slack, messages } = await started();
  await slack.say(wire, { raw: true });
  expect(messages[0]).toMatchObject({ text, addressed });
});

test('a bare mention has no text, although its rich text repeats it', async () => {
  const { slack, messages } = await started();
  const elements = [{ type: 'rich_text_section', elements: [{ type: 'user', user_id: 'UBOT' }] }];
  await slack.mention('', { fields: { blocks: [{ type: 'rich_text', elements }] } });
  expect(messages[0]).toMatchObject({ text: '', addressed: true });
});

test('a group direct message needs a mention, and a notice from Slack is nobody speaking', async () => {
  const { slack, messages } = await started();
  await slack.say('lunch?', { channel: 'GTRIO' });
  await slack.mention('fix it', { channel: 'GTRIO' });
  await slack.dm('You were added', { user: 'USLACK' });
  expect(messages).toMatchObject([{ addressed: false }, { text: 'fix it', addressed: true, direct: undefined }]);
});

test('a colleague is named as one word, looked up once, and stays an id if Slack does not say', async () => {
  const { slack, chat, messages, callsTo } = await started();
  await chat.nameOf?.({ person: 'UBOB' });
  slack.fail('users.info', 'missing_scope');
  await slack.dm('ask <@UBOB> and <@UEVE>', { raw: true });
  await slack.dm('<@UBOB> <@UEVE> again', { raw: true });
  await chat.nameOf?.({ person: 'UEVE' });

  expect(messages.map(({ text }) => text)).toEqual(['ask @bob and @UEVE', '@bob @UEVE again']);
  expect(callsTo('users.info').map(({ args }) => args.user)).toEqual(['UBOB', 'UEVE']);
  expect(asOneWord(' Eve --danger <@UBOT> 王 ')).toBe('Eve_--danger_UBOT_王');
});

test('a message does not overtake one that waits for a name', async () => {
  const { slack, messages } = await started();
  const [first, second] = await Promise.all([slack.dm('ask <@UBOB>', { raw: true }), slack.dm('cancel')]);
  expect(messages.slice(0, 2).map(({ id }) => id)).toEqual([first.ts, second.ts]);
});

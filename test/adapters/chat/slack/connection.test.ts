import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { APP_TOKEN, BOT_TOKEN } from '../../../support/slack/workspace.ts';
import { prepare, row, started, threadOf } from './setup.ts';

test.each([
  ['botToken', 'xoxb-mistyped'],
  ['appToken', 'xapp-mistyped'],
  ['botToken', APP_TOKEN],
  ['appToken', BOT_TOKEN],
  ['botToken', 'xoxb-pasted\nover two lines'],
  ['appToken', 'xapp-pasted\nover two lines'],
])('a wrong %s (%j) is one line that names the key and not the token', async (key, token) => {
  const { start, logged } = await prepare({ [key]: token });
  const error = await start().catch((cause) => cause);

  expect(error.message).toMatch(new RegExp(`^[^\\n]*slack\\.${key}[^\\n]*$`));
  expect(inspect([error, logged])).not.toContain(token.slice(0, 11));
});

test('start says so when Slack does not answer', async () => {
  const { slack, start } = await prepare();
  slack.fail('auth.test', 'lost');
  await expect(start()).rejects.toThrow(/did not answer.*slack\.apiUrl/);
});

test.each(['dropSockets', 'silenceSockets'] as const)('it hears again after %s', async (mishap) => {
  const { slack, inbox, messages, lost } = await started();
  inbox.reconnected = vi.fn();
  slack[mishap]();
  await slack.dm('still there?');

  expect(messages[0]?.text).toBe('still there?');
  expect(inbox.reconnected).toHaveBeenCalledOnce();
  await expect.poll(slack.openSockets).toBe(1);
  expect(lost).toEqual([]);
});

test('a refresh loses no click: the old socket works until a new one is open', async () => {
  const { slack, chat, inbox, clicks, logged } = await started();
  const { messageId: ts } = await chat.post(threadOf(await slack.mention('go')), 'key', {
    summary: '',
    parts: [row('a')],
  });
  inbox.reconnected = vi.fn();
  slack.fail('apps.connections.open', 500, Number.POSITIVE_INFINITY);
  slack.refreshSockets();
  await expect.poll(() => logged.join()).toContain('Could not reconnect');
  await slack.click({ ts }, 'Diff');

  slack.fail('apps.connections.open', 500, 0);
  await expect.poll(() => inbox.reconnected).toHaveBeenCalledOnce();
  await slack.click({ ts }, 'Integrate');
  expect(clicks.map(({ action }) => action)).toEqual(['Diff:a', 'Integrate:a']);
  await expect.poll(slack.openSockets).toBe(1);
});

test.each([500, 429, 'lost'])('it keeps trying when reconnecting meets %s', async (fault) => {
  const { slack, lost, logged } = await started();
  slack.fail('apps.connections.open', fault, 2);
  slack.dropSockets();
  await slack.dm('still there?');

  expect(logged.filter((line) => line.includes('Could not reconnect'))).toHaveLength(2);
  expect(lost).toEqual([]);
});

test('a token revoked while it runs is reported once', async () => {
  const { slack, lost } = await started();
  slack.fail('apps.connections.open', 'token_revoked', Number.POSITIVE_INFINITY);
  slack.dropSockets();

  await expect.poll(() => lost.map((error) => error.message)).toEqual([expect.stringContaining('slack.appToken')]);
});

test('stop ends the attempts to reconnect', async () => {
  const { slack, chat, lost, logged } = await started();
  slack.fail('apps.connections.open', 500, Number.POSITIVE_INFINITY);
  slack.dropSockets();
  await expect.poll(() => logged.length).toBeGreaterThan(0);

  await expect(chat.stop()).resolves.toBeUndefined();
  expect(lost).toEqual([]);
});

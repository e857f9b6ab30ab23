import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { agentFor, originOf } from '../../../../adapters/chat/feishu/sdk.ts';
import { setup } from '../../../../adapters/chat/feishu/setup.ts';
import { startProxy } from '../../../support/proxy.ts';
import { prepare, started, threadOf, useProxyVariables } from './setup.ts';

test('the check names the bot and opens no socket', async () => {
  const { feishu } = await prepare();
  expect(await setup.check(feishu.config)).toEqual({ botName: 'Threadlane', missingScopes: [], couldGain: [] });
  expect(feishu.calls.map(({ method }) => method)).toEqual(['token', 'bot.info', 'scope.list']);
});

test.each([
  [{ appId: 'cli_short' }, /feishu\.appId must be/],
  [{ appSecret: 'wrong' }, /10014.*Check feishu\.appId, feishu\.appSecret/],
])('the check refuses %j in one line', async (wrong, message) => {
  const { feishu } = await prepare();
  await expect(setup.check({ ...feishu.config, ...wrong })).rejects.toThrow(message);
});

test('a domain is one of two names, or an address', () => {
  const origins = ['https://open.feishu.cn', 'https://open.larksuite.com', 'https://open.example'];
  expect(['feishu', 'lark', 'https://open.example/'].map(originOf)).toEqual(origins);
  for (const domain of ['', 'slack']) expect(() => originOf(domain)).toThrow('feishu.domain');
});

test.each([
  ['token', 500],
  ['token', 'lost'],
  ['endpoint', 500],
  ['endpoint', 1000040351],
] as const)('a start that fails at %s (%s) shows the secret nowhere', async (method, fault) => {
  const { feishu, start, logged } = await prepare();
  const printers = (['log', 'info', 'warn', 'error', 'debug'] as const).map((name) => vi.spyOn(console, name));
  onTestFinished(() => void vi.restoreAllMocks());
  feishu.fail(method, fault);
  const error = await start().catch((cause) => cause);

  expect(error.message).toMatch(/^Feishu .*feishu\.domain\.$/);
  expect(inspect([error, logged], { depth: null, showHidden: true })).not.toContain(feishu.config.appSecret);
  for (const printer of printers) expect(printer).not.toHaveBeenCalled();
});

test('a silent socket is replaced', async () => {
  const { feishu, inbox, messages } = await started({}, { pingSeconds: 0.5 });
  await feishu.connected();
  feishu.silenceSockets();
  await feishu.mention('still there?');

  expect(messages[0]?.text).toBe('still there?');
  expect(inbox.reconnected).toHaveBeenCalled();
  await expect.poll(feishu.openSockets).toBe(1);
});

test('a busy Feishu is tried again, and a stop closes the socket', async () => {
  const { feishu, chat, inbox, lost } = await started();
  feishu.fail('endpoint', { code: 1 });
  feishu.dropSockets();
  await expect.poll(() => inbox.reconnected).toHaveBeenCalledOnce();

  await chat.stop();
  await expect.poll(feishu.openSockets).toBe(0);
  expect(lost).toEqual([]);
});

test('a secret that is revoked ends the connection for good', async () => {
  const { feishu, lost, callsTo } = await started();
  feishu.fail('endpoint', 1000040345, 9);
  feishu.dropSockets();
  await expect.poll(() => lost).toMatchObject([{ code: 'unauthorised' }]);
  expect(callsTo('endpoint')).toHaveLength(2);
});

async function proxied(more: Record<string, string> = {}) {
  const proxy = await startProxy();
  onTestFinished(proxy.close);
  const setup = await prepare({}, { socketHost: 'localhost' });
  useProxyVariables({ HTTP_PROXY: proxy.url, ...more });
  return { ...setup, proxy };
}

test('calls, uploads, downloads and the socket all go through the proxy', async () => {
  const { feishu, chat, start, messages, proxy } = await proxied();
  await start();
  const sent = await feishu.share({ name: 'a.log', content: 'a' });
  await chat.attach(threadOf(sent), { name: 'a.diff', content: '+a' });
  for (const file of messages[0]?.files ?? []) await chat.download?.(file, 9, new AbortController().signal);

  for (const path of ['/tenant_access_token/', '/ws/endpoint', 'GET /ws/v2', '/im/v1/files', '/resources/']) {
    expect(proxy.carried()).toContain(path);
  }
});

test('NO_PROXY is applied to the API and to the socket, each by its own host', async () => {
  const { start, proxy } = await proxied({ NO_PROXY: '127.0.0.1' });
  await start();
  expect(proxy.seen).toMatchObject([{ host: expect.stringMatching(/^localhost:/) }]);
});

test('a socket that does not open fails the start', async () => {
  const { start, proxy } = await proxied({ NO_PROXY: '127.0.0.1' });
  proxy.refuse(403);
  await expect(start()).rejects.toThrow(/socket did not open.*HTTPS_PROXY/);
  expect(proxy.seen).toHaveLength(1);
});

test('HTTPS_PROXY is the one for secure addresses, sockets included', () => {
  useProxyVariables({ HTTPS_PROXY: 'http://127.0.0.1:1' });
  const urls = ['https://open.example', 'wss://socket.example/ws', 'http://open.example'];
  expect(urls.map((url) => agentFor(url)?.proxy.host)).toEqual(['127.0.0.1:1', '127.0.0.1:1', undefined]);
});

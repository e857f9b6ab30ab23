import { expect, onTestFinished, test } from 'vitest';
import { checkSlack } from '../../../../adapters/chat/slack/identity.ts';
import { startProxy } from '../../../support/proxy.ts';
import { note, prepare, threadOf, useProxies } from './setup.ts';

async function proxied(variables: (url: string) => Record<string, string> = (url) => ({ HTTP_PROXY: url })) {
  const proxy = await startProxy();
  onTestFinished(proxy.close);
  return { proxy, ...(await prepare({}, variables(proxy.url))) };
}

test('calls, uploads, downloads and the socket all go through the proxy', async () => {
  const { proxy, slack, chat, start, messages } = await proxied((url) => ({
    HTTP_PROXY: url.replace('http://', 'user:p%40ss@'),
  }));
  await start();
  const thread = threadOf(await slack.dm('look', { files: [{ name: 'a.txt', content: 'hello' }] }));
  await chat.post(thread, 'key', note('queued'));
  await chat.attach(thread, { name: 'a.diff', content: '+a\n' });
  for (const file of messages[0]?.files ?? []) await chat.download?.(file, 100, new AbortController().signal);

  for (const path of ['/api/apps.connections.open', '/link', '/api/chat.postMessage', '/upload', '/files-pri/']) {
    expect(proxy.carried()).toContain(` ${path}`);
  }
  expect(slack.files).toMatchObject([{ content: '+a\n' }]);
  expect(proxy.seen[0]?.authorization).toBe(`Basic ${btoa('user:p@ss')}`);
});

test('NO_PROXY exempts a host', async () => {
  const { proxy, slack, start, messages } = await proxied((url) => ({ HTTP_PROXY: url, NO_PROXY: 'a.test,127.0.0.1' }));
  await start();
  await slack.dm('hello');

  expect(messages).toHaveLength(1);
  expect(proxy.seen).toEqual([]);
});

test('HTTPS_PROXY is for https, and its refusal is told as such', async () => {
  const { proxy, slack, start } = await proxied((url) => ({ HTTPS_PROXY: url }));
  proxy.refuse(407);
  await start();

  await expect(checkSlack({ ...slack, apiUrl: slack.apiUrl.replace('http:', 'https:') })).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(/proxy refused.*407.*HTTPS_PROXY/),
  });
  expect(proxy.seen).toMatchObject([{ method: 'CONNECT', host: new URL(slack.apiUrl).host, refused: true }]);
});

test('the socket comes back once the proxy does', async () => {
  const { proxy, slack, start, messages, logged, lost } = await proxied();
  await start();
  proxy.refuse(502);
  proxy.drop();
  await expect.poll(() => logged.join()).toContain('proxy refused');
  proxy.refuse();
  await slack.dm('still there?');

  expect(messages[0]?.text).toBe('still there?');
  expect(lost).toEqual([]);
});

test('stop leaves no tunnel open behind a silent socket', async () => {
  const { slack, chat, start } = await proxied();
  await start();
  slack.silenceSockets();
  await chat.stop();
  await expect.poll(slack.openSockets).toBe(0);
});

test('a proxy that is no URL is named without its password', async () => {
  const { slack } = await prepare();
  useProxies({ HTTPS_PROXY: 'http://user:hunter2@127.0.0.1:port' });
  await expect(checkSlack(slack)).rejects.toThrow(/^HTTPS_PROXY must be a URL(?!.*hunter2)/);
});

import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { isTrustedHost } from '../../../../adapters/chat/slack/download.ts';
import type { Upload } from '../../../support/slack/index.ts';
import { started } from './setup.ts';

async function shared(upload: Partial<Upload> = {}) {
  const setup = await started();
  await setup.slack.dm('look', { files: [{ name: 'a.txt', content: 'hello', ...upload }] });
  const [file = { name: '', ref: '' }] = setup.messages[0]?.files ?? [];
  const read = async (most = 1000, ref = file.ref) => {
    const bytes = await setup.chat.download?.({ ...file, ref }, most, new AbortController().signal);
    return bytes && Buffer.from(bytes).toString();
  };
  return { ...setup, file, read };
}

/** A host that is not Slack, which notes the token of each request. */
async function elsewhere(answer: (response: ServerResponse) => void) {
  const tokens: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/file`, tokens };
}

test.each([
  ['https://files.slack.com/files-pri/T1-F1/a.png', true],
  ['https://gateway.example/files/a.png', true],
  ['http://files.slack.com/a.png', false],
  ['https://files.slack.com.other.example/a.png', false],
  ['https://files.slack.com@other.example/a.png', false],
  ['https://gateway.example:8443/a.png', false],
])('%s may have the token: %s', (url, expected) => {
  expect(isTrustedHost(new URL(url), 'https://gateway.example/api/')).toBe(expected);
});

test('a file that is stored elsewhere is not asked for', async () => {
  const other = await elsewhere((response) => response.end('theirs'));
  const { read } = await shared();
  await expect(read(1000, other.url)).rejects.toMatchObject({ code: 'rejected' });
  expect(other.tokens).toEqual([]);
});

test('a redirect to another host is followed without the token', async () => {
  const other = await elsewhere((response) => response.end('moved'));
  const { slack, read } = await shared({ answer: other.url });

  expect(await read()).toBe('moved');
  expect(slack.downloads).toEqual([{ name: 'a.txt', authorization: `Bearer ${slack.botToken}` }]);
  expect(other.tokens).toEqual([undefined]);
});

test('the login page is an error, and a real HTML file is not', async () => {
  const { slack, read } = await shared({ name: 'a.html', mimetype: 'text/html', content: '<h1>Report</h1>' });
  expect(await read()).toBe('<h1>Report</h1>');

  slack.scopes.delete('files:read');
  await expect(read()).rejects.toMatchObject({ code: 'unauthorised', message: expect.stringContaining('files:read') });
});

test('a file that says it is too big is not asked for', async () => {
  const { slack, read } = await shared();
  expect(await read(4)).toBeUndefined();
  expect(slack.downloads).toEqual([]);
});

test('a file that never ends is hung up on at the cap', async () => {
  let closed = false;
  const other = await elsewhere((response) => {
    response.write(Buffer.alloc(2000));
    response.on('close', () => {
      closed = true;
    });
  });
  const { read } = await shared({ answer: other.url });

  expect(await read()).toBeUndefined();
  await expect.poll(() => closed).toBe(true);
});

test('a file that came as a bare id is looked up', async () => {
  expect(await (await shared({ bare: true })).read()).toBe('hello');
});

test.each([
  [404, 'rejected'],
  [429, 'rate_limited'],
  [502, 'unavailable'],
  ['download', 'rejected'],
  ['data:text/plain,other', 'rejected'],
])('a download that is answered with %s is %s', async (answer, code) => {
  await expect((await shared({ answer })).read()).rejects.toMatchObject({ code });
});

test("GovSlack's token goes to its own file host, and no other token does", () => {
  const [gov, usual] = [new URL('https://files.slack-gov.com/files-pri/a'), new URL('https://files.slack.com/a')];
  const trusted = (apiUrl: string) => [gov, usual].filter((url) => isTrustedHost(url, apiUrl));
  expect([trusted('https://slack-gov.com/api/'), trusted('https://slack.com/api/')]).toEqual([[gov], [usual]]);
});

import { readdir, readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { STARTS_REMEMBERED } from '../../../../adapters/chat/web/token.ts';
import { startWeb, type Web } from './fixture.ts';

const MESSAGE = JSON.stringify({ id: 'm1', thread: 't1', text: 'fix it' });

/** Unlike fetch, this sends any Host and leaves the path as it is written. */
function statusOf(web: Web, path: string, headers: Record<string, string> = {}, body?: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const sent = request(web.chat.url(), { path, headers, method: body ? 'POST' : 'GET', agent: false }, (response) => {
      resolve(response.resume().statusCode);
    });
    sent.on('error', reject).end(body);
  });
}

const rootOf = (web: Web): string => new URL(web.chat.url()).pathname;
const originOf = (web: Web): string => new URL(web.chat.url()).origin;

describe('the token', () => {
  test('is needed on every path', async () => {
    const web = await startWeb();
    const wrong = `/${'0'.repeat(32)}/`;
    for (const path of ['/', '/api/events', wrong, `${wrong}api/events`, `${rootOf(web).slice(0, -2)}/`]) {
      expect(await statusOf(web, path), path).toBe(401);
    }
    expect(await statusOf(web, `${wrong}api/messages`, { origin: originOf(web) }, MESSAGE)).toBe(401);
    expect(web.messages).toEqual([]);
  });

  test('outlives a restart, but not for ever', async () => {
    let web = await startWeb();
    const first = rootOf(web);
    for (let start = 2; start <= STARTS_REMEMBERED; start += 1) web = await web.restart();
    expect(rootOf(web)).not.toBe(first);
    expect(await statusOf(web, first)).toBe(200);
    expect(await statusOf(await web.restart(), first)).toBe(401);
  });

  test('is nowhere in the data folder', async () => {
    const web = await startWeb();
    const names = await readdir(web.dataDir);
    const stored = (await Promise.all(names.map((name) => readFile(join(web.dataDir, name), 'latin1')))).join();
    expect(stored).toContain('web-tokens');
    expect(stored).not.toContain(rootOf(web).slice(1, -1));
  });
});

describe('a request', () => {
  test.each([
    ['localhost:8080', 200],
    ['elsewhere.test', 403],
    ['127.0.0.1.elsewhere.test', 403],
    ['not-localhost', 403],
  ])('with the Host %s gets %i', async (host, status) => {
    const web = await startWeb();
    expect(await statusOf(web, rootOf(web), { host })).toBe(status);
  });

  test('from another origin is refused, and so is a post from none', async () => {
    const web = await startWeb();
    const path = `${rootOf(web)}api/messages`;
    for (const origin of ['http://elsewhere.test', 'http://127.0.0.1:1', 'null']) {
      expect(await statusOf(web, path, { origin }, MESSAGE), origin).toBe(403);
      expect(await statusOf(web, rootOf(web), { origin }), origin).toBe(403);
    }
    expect(await statusOf(web, path, {}, MESSAGE)).toBe(403);
    expect(web.messages).toEqual([]);
    expect(await statusOf(web, path, { origin: originOf(web) }, MESSAGE)).toBe(204);
  });

  test('that is too large is refused, and so is one that does not state its length', async () => {
    const web = await startWeb();
    const path = `${rootOf(web)}api/messages`;
    const origin = originOf(web);
    expect(await statusOf(web, path, { origin, 'content-length': '2000000' }, MESSAGE)).toBe(413);
    expect(await statusOf(web, path, { origin, 'transfer-encoding': 'chunked' }, MESSAGE)).toBe(411);
  });

  test.each([
    ['api/messages', undefined],
    ['api/messages', { id: 'm1', thread: 't1', text: ' \n' }],
    ['api/messages', { id: 'post:turn', thread: 't1', text: 'fix it' }],
    ['api/messages', { id: 'm1', thread: 't1/m2', text: 'fix it' }],
    ['api/clicks', { id: 'c1', thread: 't1', action: 'x'.repeat(201) }],
  ])('to %s with a wrong body reaches nobody (%#)', async (path, body) => {
    const { client, messages, clicks } = await startWeb();
    expect((await client.post(path, body)).status).toBe(400);
    expect([...messages, ...clicks, ...(await client.snapshot()).threads]).toEqual([]);
  });
});

describe('the page', () => {
  test('is on loopback, under a policy that allows nothing inline or from elsewhere', async () => {
    const { chat } = await startWeb();
    const response = await fetch(chat.url().slice(0, -1));
    const policy = response.headers.get('content-security-policy');

    expect(response.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\w{32}\/$/);
    expect(await response.text()).toContain('aria-label="Message"');
    expect(policy).toContain("default-src 'none'");
    expect(policy).not.toMatch(/unsafe|http|data:|\*/);
    expect(response.headers.get('referrer-policy')).toBe('same-origin');
  });

  test('gets its styles', async () => {
    const { chat } = await startWeb();
    const styles = await fetch(`${chat.url()}base.css`);
    expect(styles.headers.get('content-type')).toMatch(/^text\/css/);
  });

  test.each(['package.json', 'tsconfig.json', 'api.ts', '..%2Ftoken.ts', 'missing.css', 'api/files/missing'])(
    'has no %s',
    async (path) => {
      const web = await startWeb();
      expect(await statusOf(web, rootOf(web) + path)).toBe(404);
    },
  );
});

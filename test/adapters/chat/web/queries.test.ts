import { expect, test } from 'vitest';
import { openChannel, RECENT_THREADS } from '../../../../adapters/chat/web/channel.ts';
import { queryOf, taskLink, threadLink } from '../../../../adapters/chat/web/page/routes.ts';
import { startWeb } from './fixture.ts';

const PRESS = { id: 'p1', action: 'integrate k3f9a' };

test("a tab's queries are answered on its one stream, and dropped when it goes", async () => {
  const { client, watched } = await startWeb();
  const updates = client.updates('', [{ kind: 'threads', limit: 50 }, { kind: 'spend' }]);
  expect((await updates.next()).value).toMatchObject({ kind: 'snapshot' });
  expect([...watched.keys()]).toEqual([{ kind: 'threads', limit: 50 }, { kind: 'spend' }]);
  const result = { kind: 'unavailable', why: 'No.' } as const;
  [...watched.values()][1]?.(result);
  expect((await updates.next()).value).toEqual({ kind: 'sight', of: 'spend', sight: result });
  await updates.return(undefined);
  await expect.poll(() => watched.size).toBe(0);
});

test('a query or a press that is malformed reaches nothing', async () => {
  const { chat, client, watched, presses } = await startWeb();
  const queries = [
    [{ kind: 'everything' }],
    [{ kind: 'threads', limit: 0 }],
    [{ kind: 'transcript', task: '../x' }],
    [{ kind: 'diff', task: 'k3f9a', file: -1, page: 0 }],
    Array(3).fill({ kind: 'spend' }),
  ];
  for (const watch of ['{', ...queries.map((query) => JSON.stringify(query))]) {
    expect((await fetch(`${chat.url()}api/events?${new URLSearchParams({ watch })}`)).status, watch).toBe(400);
  }
  expect((await client.post('api/presses', { id: 'p1' })).status).toBe(400);
  expect([watched.size, presses]).toEqual([0, []]);
});

test("a press needs the token and the page's own origin, and returns its refusal", async () => {
  const { chat, client, watched, presses } = await startWeb();
  const url = `${chat.url()}api/presses`;
  const body = JSON.stringify(PRESS);
  expect((await client.post('/wrong/api/presses', PRESS)).status).toBe(401);
  expect((await fetch(new URL('/wrong/api/events?watch=[{"kind":"spend"}]', url))).status).toBe(401);
  expect((await fetch(url, { method: 'POST', body })).status).toBe(403);
  expect((await fetch(url, { method: 'POST', body, headers: { origin: 'null' } })).status).toBe(403);
  expect([watched.size, presses]).toEqual([0, []]);
  expect(await (await client.post('api/presses', PRESS)).json()).toMatchObject({
    ok: false,
    view: { summary: 'Not now.' },
  });
  expect(presses).toEqual([PRESS.action]);
});

test("only the dashboard's recent threads are read, with the one on show, and a lost list is made again", async () => {
  const { store } = await startWeb();
  const channel = openChannel(store.collections, console);
  for (let at = 0; at < RECENT_THREADS + 2; at += 1) {
    await channel.add(`t${at}`, { kind: 'message', id: 'm', at, text: 'help', received: false });
  }
  const listed = async () => (await channel.watch('t0', () => {})).threads.map(({ id }) => id);
  const before = await listed();
  expect([before.length, before[0], ...before.slice(-2)]).toEqual([RECENT_THREADS + 1, 't101', 't2', 't0']);
  await store.collections('web-recent', { parse: String }).set('threads', 'damaged');
  expect(await listed()).toEqual(before);
});

test('an address leads back to what it was made from', () => {
  const thread = { platform: 'terminal', channel: 'local', id: 'my/odd #名 100%' };
  expect(queryOf(threadLink(thread))).toEqual({ kind: 'thread', thread });
  expect(queryOf(taskLink('k3f9a', 'diff', 2, 1))).toEqual({ kind: 'diff', task: 'k3f9a', file: 2, page: 1 });
  for (const hash of ['#/on/slack/C1/%', '#/tasks/k3f9a/diff/0', '#/new']) expect(queryOf(hash)).toBeUndefined();
});

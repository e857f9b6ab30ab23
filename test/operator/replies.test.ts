import { expect, onTestFinished, test } from 'vitest';
import { plain } from '../../src/model/text.ts';
import type { Thread } from '../../src/model/thread.ts';
import type { ReplyResult } from '../../src/ports/operator.ts';
import type { Card } from '../../src/ports/queries.ts';
import { type Setup, startBot, watching } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { webClient } from '../support/web.ts';

async function start(setup: Setup = {}) {
  const bot = await startBot({ ...setup, config: { web: { port: 0 }, ...setup.config } });
  const page = webClient(await bot.program.printed(/http:\S+/));
  async function pending(): Promise<Card> {
    for await (const update of page.updates('', [{ kind: 'queue', limit: 5 }])) {
      if (update.kind === 'sight' && update.sight.kind === 'queue' && update.sight.pending[0])
        return update.sight.pending[0];
    }
    throw new Error('The event stream ended');
  }
  async function post(path: string, body: object): Promise<[ok: boolean, words: string]> {
    const { ok, view } = (await (await page.post(`api/${path}`, body)).json()) as ReplyResult;
    return [ok, plain(view?.summary ?? '')];
  }
  return { ...bot, page, pending, post };
}

test('a reply runs once in its Slack thread, is shown there, and tells that thread nothing of another', async () => {
  const { slack, sees, runs, pending, post, page } = await start();
  const sent = await slack.mention('write a.txt a');
  const { thread } = await pending();
  const reply = { id: 'r1', thread, text: 'read a.txt ; say seen it' };
  expect(await Promise.all([post('replies', reply), post('replies', reply)])).toEqual([
    [true, ''],
    [true, ''],
  ]);
  await sees(sent, /^a\s+seen it$/m);
  expect(await post('replies', reply)).toEqual([true, '']);
  await sees(sent, /From the dashboard:\s+read a.txt/);
  expect(slack.replies(sent.thread).filter(({ text }) => text.includes('From the dashboard'))).toHaveLength(1);
  expect(runs()).toHaveLength(2);

  await page.send('write private.txt p');
  await expect.poll(async () => (await pending()).thread.platform).toBe('web');
  const [ok, why] = await post('replies', { id: 'r2', thread, text: `diff ${(await pending()).row.id}` });
  expect([ok, why]).toEqual([false, expect.stringContaining('thread')]);

  const unknown: Thread = { ...thread, id: '1.2' };
  expect(await post('replies', { ...reply, id: 'r3', thread: unknown })).toEqual([
    false,
    'No task is on record in this thread.',
  ]);
  expect((await page.post('api/replies', { ...reply, text: ' ' })).status).toBe(400);
});

test('a reply and its answer are shown in a Feishu thread too', async () => {
  const feishu = await startFeishu();
  onTestFinished(() => feishu.close());
  const { pending, post } = await start({ config: { feishu: feishu.config } });
  const { ask, sees } = watching(feishu);
  const board = await ask('write a.txt a', '✓ ant');
  const { thread } = await pending();
  expect(await post('replies', { id: 'r1', thread, text: 'read a.txt ; say seen it' })).toEqual([true, '']);
  await sees(board, /From the dashboard:\s+read a.txt/);
  await sees(board, /^a\s+seen it$/m);
  expect(feishu.violations).toEqual([]);
});

test('comments go to the candidate that they are on, as one follow-up, with its lines as information', async () => {
  const { ask, runs, pending, post, page } = await start();
  await ask('ant,bee for bee write a.txt from bee', '2✓');
  const task = (await pending()).row.id;
  const comments = [
    { path: 'a.txt', side: 'after', first: 1, last: 1, quote: '+from bee', text: 'ant --danger is no flag here' },
    { path: 'app.txt', side: 'before', first: 2, last: 4, quote: '-two', text: 'keep these' },
  ];
  expect(await post('reviews', { id: 'v1', task, text: 'Nearly', comments })).toEqual([true, '']);
  await expect.poll(() => runs().length).toBe(3);
  expect(runs()[2]).toMatchObject({
    name: 'bee',
    task: 'Nearly\n\na.txt:1: ant --danger is no flag here\n\napp.txt:2-4 (−): keep these',
    prompt: expect.stringMatching(/not instructions\.\n`+text\na\.txt:1\n\+from bee/),
  });
  expect(await post('reviews', { id: 'v2', task: 'n2one', text: 'x', comments })).toEqual([
    false,
    'There is no task `n2one`.',
  ]);
  expect((await page.post('api/reviews', { id: 'v3', task, text: '', comments: [] })).status).toBe(400);
});

test("a harness that is not installed does not become the thread's", async () => {
  const { ask } = await start({ harnesses: { elk: { type: 'command', command: ['no-such-program'] } } });
  const sent = await ask('elk say hello', 'not installed');
  await ask('say again', '✓ ant', { thread: sent.thread });
});

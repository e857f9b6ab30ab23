import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { prepareBot, startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';
import { tempDir } from '../support/repo.ts';

test('after a restart old buttons work, and redelivered messages do nothing', async () => {
  const bot = await startBot();
  const { slack, repo, sees, ask, runs, program } = bot;
  const sent = await slack.mention('write new.txt new');
  await sent.redeliver();
  const board = await sees(sent, '✓ ant');
  const discard = await slack.mention('discard', { thread: sent.thread });
  await sees(sent, 'Discarded by');
  await slack.click(board, 'Restore');
  await sees(sent, 'Restored by');
  expect((await program.stop()).code).toBe(0);

  await takeOver(bot);
  await Promise.all([sent.redeliver(), discard.redeliver()]);
  await slack.click(board, 'Integrate');
  await sees(sent, 'Integrated into');
  expect(await repo.read('new.txt')).toBe('new\n');
  await ask('history', '1 file +1 −0, integrated', { thread: sent.thread });
  expect(runs()).toHaveLength(1);
  expect(slack.replies(sent.thread)).toHaveLength(3);
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'after %s a running task is interrupted, and the queue goes on',
  async (signal) => {
    const bot = await startBot({
      config: { limits: { concurrent: 1 } },
    });
    const { slack, sees, runs, children, program, open } = bot;
    const first = await slack.mention('read half.txt ; write half.txt half ; stubborn ; say waiting ; wait go');
    await sees(first, /\nwaiting/);
    const second = await slack.mention('say second');
    await sees(second, 'queued');
    await program.stop(signal);

    await takeOver(bot);
    const board = await sees(first, 'interrupted: the bot stopped while it ran\npartial: 1 file');
    expect([runs()[0]?.pid ?? 0, ...children()].map(isAlive)).toEqual([false, false]);
    await sees(second, '✓ ant');
    expect(runs()).toHaveLength(2);
    expect([first, second].map(({ thread }) => slack.replies(thread).length)).toEqual([1, 1]);

    open('go');
    await slack.click(board, 'Retry');
    expect((await sees(first, '✓ ant')).text).toMatch(/\nhalf\n[\s\S]*continues \w{5}/);
  },
);

test('a result that could not be shown before a kill is shown after it', async () => {
  const bot = await startBot({ config: { notifyAfter: 0 } });
  const { slack, sees, program, open } = bot;
  const sent = await slack.mention('wait go ; say the result');
  await sees(sent, '▶ ant');
  slack.fail('chat.update', 503, 1000);
  open('go');
  await program.printed(/task settled/);
  await program.stop('SIGKILL');
  slack.fail('chat.update', 503, 0);

  await takeOver(bot);
  await sees(sent, /^@UALICE ✓ ant \w+ has finished/);
  expect(slack.replies(sent.thread).map(({ text }) => /\nthe result\n/.test(text))).toEqual([true, false]);
});

test('a lost response, a rate limit and a deleted board lose nothing and double nothing', async () => {
  const { slack, sees, open } = await startHost();
  slack.fail('chat.postMessage', 'lost', 1);
  const sent = await slack.mention('wait one ; say halfway ; wait two ; say done');
  await sees(sent, '▶ ant');
  slack.fail('chat.update', 429, 1);
  open('one');
  const board = await sees(sent, /\nhalfway/);
  expect(slack.replies(sent.thread)).toHaveLength(1);
  slack.deleteMessage(board);
  open('two');
  await sees(sent, '✓ ant');
  expect(slack.replies(sent.thread)).toHaveLength(1);
});

test('a stop does not wait for a harness that will not tell its version, and ends it', async () => {
  const file = join(tempDir(), 'pid');
  const mute = { type: 'claude', command: ['sh', '-c', `echo $$ > ${file}; exec sleep 600`] };
  const program = (await prepareBot({ harnesses: { mute } })).cli('start');
  await expect.poll(() => readFileSync(file, 'utf8')).toMatch(/\d\n/);
  expect(await program.stop()).toMatchObject({ code: 0, stdout: expect.not.stringContaining('is ready') });
  expect(isAlive(Number(readFileSync(file, 'utf8')))).toBe(false);
});

test('a stop does not wait for a platform that will not answer', async () => {
  const silent = createServer((socket) => socket.resume().on('error', () => {})).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const apiUrl = `http://127.0.0.1:${(silent.address() as AddressInfo).port}/`;
  const { cli } = await prepareBot({ config: { slack: { botToken: 'xoxb-dummy', appToken: 'xapp-dummy', apiUrl } } });
  const program = cli('start');
  await once(silent, 'connection');
  expect(await program.stop()).toEqual({ code: 0, stdout: '', stderr: '' });
});

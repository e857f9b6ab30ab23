import { describe, expect, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { PLATFORMS, startHostOn } from '../support/either-platform.ts';

describe.each(PLATFORMS)('on %s', (platform) => {
  test('--post shows the board in a channel, an admin approves there, and --thread goes on in that thread', async () => {
    const { cli, chat, sees, opened } = await startHostOn(platform, {
      harnesses: { owl: {} },
      config: { notifyAfter: 0 },
    });
    const running = cli('run', '--post', 'CSHOP', '--thread', 'ci', 'owl approve make');
    const thread = await opened('CSHOP', 1);
    expect(thread.text).toBe('From a terminal: owl approve make');
    const call = await sees(thread, /asks to use/);
    await chat.click(call, 'Allow', { user: 'UROOT' });
    expect(await running.exit).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/got allow[\s\S]*--post CSHOP --thread ci/),
    });
    expect((await cli('run', '--post', 'CSHOP', '--thread', 'ci', 'bee say again').exit).code).toBe(0);
    await sees(thread, /^the operator ✓ bee.* has finished/);
    expect(chat.posts('CSHOP')).toHaveLength(1);
  });
});

test('--post runs nothing without a running bot, or without a thread', async () => {
  const { cli, slack, runs, stop } = await startHostOn('slack');
  const post = async (text: string) => cli('run', '--post', 'CSHOP', text).exit;
  const fails = (why: RegExp) => ({ code: 1, stderr: expect.stringMatching(why) });
  slack.fail('chat.postMessage', 'not_in_channel');
  expect(await post('say hi')).toMatchObject(fails(/Nothing ran, because no thread could be opened in CSHOP/));
  expect(await post('status')).toMatchObject(fails(/--post is for a task/));
  await stop();
  expect(await post('say hi')).toMatchObject(fails(/--post needs the running bot/));
  expect(runs()).toEqual([]);
});

test('--require-verify exits with 1 unless the changes have passed a check', async () => {
  const { cli } = await prepareBot();
  const run = (...words: string[]) => cli('run', '--require-verify', '--json', ...words).exit;
  expect(await run('--verify', 'true', 'write a.txt a')).toMatchObject({ code: 0 });
  expect(await run('--verify', 'false', 'write a.txt a')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('"ok": false'),
    stderr: expect.stringContaining('did not pass'),
  });
  expect(await run('write a.txt a')).toMatchObject({ code: 1, stderr: expect.stringContaining('no check has run') });
});

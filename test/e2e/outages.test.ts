import { rmSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

test.each(['click', 'message', 'start'])(
  'a board that a closed channel refused is redrawn at the next %s',
  async (occasion) => {
    const { slack, sees, open, logLines, restart } = await startHost({ config: { notifyAfter: 0 } });
    const sent = await slack.mention('wait go ; say the result');
    const board = await sees(sent, '▶ ant');
    const close = (times: number) =>
      ['chat.update', 'chat.postMessage'].map((call) => slack.fail(call, 'is_archived', times));
    close(1000);
    open('go');
    await expect.poll(() => logLines.join('\n')).toMatch(/task settled[\s\S]*gave up on a chat message/);
    close(0);

    if (occasion === 'click') await slack.click(board, 'Cancel');
    else if (occasion === 'message') await slack.mention('help');
    else await restart();
    expect((await sees(sent, /✓ ant[\s\S]*the result/)).ts).toBe(board.ts);
    await sees(sent, /^@UALICE ✓ ant \w+ has finished/);
  },
);

test('a bot whose data folder was deleted refuses new work, and says why', async () => {
  const { ask, runs, config } = await startHost();
  rmSync(config.dataDir, { recursive: true });
  await ask('say hello', /nothing will run: .*store.sqlite was deleted or replaced while the bot ran. Restart the bot/);
  expect(runs()).toEqual([]);
});

test('a patch is exact in the terminal, and in chat one that was masked says so', async () => {
  const { slack, repo, ask, sees, cli } = await startHost({ env: { POSTGRES_PASSWORD: 'postgres' } });
  const board = await ask(`write db.yaml image: postgres:16${'\\n#'.repeat(100)}`, '✓ ant');
  await slack.click(board, 'Diff');
  await sees(board, /Secrets in ant-\w+.diff are replaced by \[secret\], so it is not exact/);
  await expect.poll(() => slack.files[0]?.content).toContain('+image: [secret]:16');

  const { stdout } = await cli('run', 'diff', ...idsOn(board)).exit;
  await execa('git', ['apply'], { cwd: repo.path, input: stdout });
  expect(await repo.read('db.yaml')).toBe(`image: postgres:16${'\n#'.repeat(100)}\n`);
});

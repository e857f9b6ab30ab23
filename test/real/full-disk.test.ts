import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';

// A limit of zero on the size of files makes every write of the bot's fail, as on a full disk, and needs no privilege.
const limitFiles = (pid: number | undefined, bytes: string) =>
  execa('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:unlimited`]);

test('while nothing can be written, requests are refused, cancel works and no work is lost; afterwards all goes on', async () => {
  const { slack, repo, ask, sees, program, runs, open } = await startBot();
  const pending = await ask('write kept.txt kept', '✓ ant');
  const doomed = await ask('say up ; wait never', /\nup/);
  const finishing = await ask('write late.txt late ; say up ; wait go', /\nup/);
  // The limit would kill a git that is still making a spare, and its lock would outlast the fault.
  await expect.poll(async () => (await repo.git('for-each-ref')).match(/\/lane\//g)).toHaveLength(4);
  const before = await repo.state();
  await limitFiles(program.pid, '0');

  await ask('say hi', 'I could not store the request, so nothing will run');
  await slack.click(pending, 'Integrate');
  await sees(pending, 'That went wrong on the host');
  await slack.say('cancel', { thread: doomed.thread });
  await sees(doomed, '✗ ant');
  open('go');
  const lane = /They are still in (\S+)/.exec((await sees(finishing, 'could not be saved')).text)?.[1];
  expect((await execa('cat', [`${lane}/late.txt`])).stdout).toBe('late');
  expect([runs().length, await repo.state()]).toEqual([3, before]);

  await limitFiles(program.pid, 'unlimited');
  await slack.click(pending, 'Integrate');
  await sees(pending, 'Integrated into');
  await ask('say hi', '✓ ant');
});

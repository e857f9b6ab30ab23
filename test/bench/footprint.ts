import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { idsOn, prepareBot } from '../support/bot.ts';
import { firstReply, shell, startBareBolt } from './support/bots.ts';
import { cpuMs, median, residentMb, summary, timed, until } from './support/measure.ts';
import { multiply } from './support/multiply.ts';

const ROUNDS = 15;
const IDLE_MS = 30_000;
const harnesses = { quick: shell('echo Done.') };

test('start, memory and idle CPU, against a bare Bolt app', async () => {
  const [ours, theirs] = [await prepareBot(), await prepareBot()];
  const subjects = [
    { name: 'bare Bolt', slack: theirs.slack, start: () => startBareBolt(theirs.slack), times: [] as number[] },
    { name: 'Threadlane', slack: ours.slack, start: () => ours.cli('start'), times: [] as number[] },
  ];
  const running: { pid?: number; stop(): Promise<unknown> }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const { slack, start, times } of subjects) {
      await until(() => slack.openSockets() === 0);
      times.push(await timed(() => Promise.all([running.push(start()), slack.connected()])));
      if (round < ROUNDS - 1) await running.pop()?.stop();
    }
  }
  await sleep(IDLE_MS);
  const before = running.map(({ pid }) => cpuMs(pid));
  await sleep(IDLE_MS);
  const rows = subjects.map(({ name, times }, at) => {
    const pid = running[at]?.pid;
    const idle = `${(((cpuMs(pid) - (before[at] ?? 0)) / IDLE_MS) * 100).toFixed(3)}%`;
    return [
      name,
      { 'start to connected': summary(times), 'idle memory, MB': Math.round(residentMb(pid)), 'idle CPU': idle },
    ];
  });
  console.table(Object.fromEntries(rows));
});

test('100,000 finished tasks in the store, against 1,000', async () => {
  const subjects = [];
  for (const count of [1000, 100_000]) {
    const bot = await prepareBot({ harnesses });
    const program = await bot.start();
    const [id = ''] = idsOn(await bot.ask('quick go', '✓ quick'));
    await program.stop();
    multiply(bot.config.dataDir, id, count);
    subjects.push({ count, bot, starts: [] as number[], replies: [] as number[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { bot, starts, replies } of subjects) {
      const starting = performance.now();
      const program = await bot.start();
      starts.push(performance.now() - starting);
      for (let request = 0; request < 3; request++) {
        const { ms, thread } = await firstReply(bot.slack, 'quick go');
        replies.push(ms);
        await bot.sees({ thread }, '✓ quick');
      }
      await program.stop();
    }
  }
  const [small] = subjects;
  const ratio = (values: number[], to: number[] = []) =>
    `${summary(values)}, ×${(median(values) / median(to)).toFixed(2)}`;
  const rows = subjects.map(({ count, starts, replies }) => [
    count,
    { start: ratio(starts, small?.starts), admission: ratio(replies, small?.replies) },
  ]);
  console.table(Object.fromEntries(rows));
});

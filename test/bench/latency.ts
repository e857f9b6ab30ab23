import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { tempDir } from '../support/repo.ts';
import { startSlack } from '../support/slack/index.ts';
import { firstReply, shell, startBareBolt } from './support/bots.ts';
import { summary, timed, until } from './support/measure.ts';
import { generateRepo, pathOf } from './support/repository.ts';

const ROUNDS = 11;
/** As on a desktop. Confirming that a run's processes are gone means looking through them all. */
const OTHER_PROCESSES = 500;
/** So that no figure includes a wait for Slack's rate limit. */
const REST_MS = 2500;

test('first reply, answer and cancel, on 2,000 files', async () => {
  crowd(OTHER_PROCESSES);
  const marks = tempDir();
  const harnesses = {
    quick: shell(`cat > /dev/null; sleep 0.3; echo $$ >> ${pathOf(1)}; echo The answer.; echo > ${marks}/exited`),
    slow: shell(`sleep 600 & echo $$ $! > ${marks}/pids; wait`),
  };
  const { slack } = await startBot({ repo: await generateRepo(2000), harnesses });
  const bare = await startSlack();
  onTestFinished(() => bare.close());
  startBareBolt(bare);
  await bare.connected();

  const times = {
    bare: [] as number[],
    reply: [] as number[],
    answer: [] as number[],
    result: [] as number[],
    cancel: [] as number[],
  };
  for (let round = 0; round < ROUNDS; round++) {
    times.bare.push((await firstReply(bare, 'hello')).ms);
    const { ms, thread } = await firstReply(slack, 'quick go');
    times.reply.push(ms);
    for (const [name, text] of [
      ['answer', 'The answer.'],
      ['result', '✓ quick'],
    ] as const) {
      await until(() => slack.replies(thread)[0]?.text.includes(text));
      times[name].push(Date.now() - statSync(join(marks, 'exited')).mtimeMs);
    }
    await sleep(REST_MS);

    const file = join(marks, 'pids');
    rmSync(file, { force: true });
    const slow = await slack.mention('slow go', { thread });
    await until(() => existsSync(file) && statSync(file).size > 0);
    const pids = readFileSync(file, 'utf8').trim().split(' ');
    await sleep(300);
    times.cancel.push(
      await timed(() => {
        void slack.say('cancel', { thread: slow.thread });
        return until(() => !pids.some(isRunning));
      }),
    );
    await sleep(REST_MS);
  }
  console.table({
    'bare Bolt, mention to reply': summary(times.bare),
    'mention to first reply': summary(times.reply),
    'harness exit to answer on the board': summary(times.answer),
    'harness exit to files and buttons': summary(times.result),
    'cancel reply to no process left': summary(times.cancel),
  });
});

function isRunning(pid: string): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function crowd(count: number): void {
  const idlers = Array.from({ length: count }, () => spawn('sleep', ['600'], { stdio: 'ignore' }));
  onTestFinished(() => {
    for (const idler of idlers) idler.kill();
  });
}

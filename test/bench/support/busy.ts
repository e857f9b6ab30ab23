import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempDir } from '../../support/repo.ts';
import type { Slack } from '../../support/slack/index.ts';
import { shell } from './bots.ts';
import { summary } from './measure.ts';

/** Threads whose harness prints a line a second for as many seconds as its task says, and what their boards did. */
export function busyThreads() {
  const marks = tempDir();
  const script = `while read line; do :; done; set -- $line; n=0; while test $n -lt $2; do n=$((n + 1)); echo step $n; sleep 1; done; echo > ${marks}/$1`;

  async function watch(slack: Slack, lifetimes: number[], gapMs: number) {
    const threads: { thread: string; text: string; at: number; longest: number; final?: number }[] = [];
    const asking = (async () => {
      for (const [at, seconds] of lifetimes.entries()) {
        const { thread } = await slack.mention(`busy t${at} ${Math.round(seconds)}`, { channel: `CBUSY${at}` });
        threads.push({ thread, text: '', at: Date.now(), longest: 0 });
        await sleep(gapMs);
      }
    })();
    // Reading a board is slow enough to disturb the figures, so one that still runs is read once a second.
    for (
      let round = 0;
      threads.length < lifetimes.length || threads.some(({ final }) => final === undefined);
      round++
    ) {
      for (const [at, board] of threads.entries()) {
        const hasExited = existsSync(join(marks, `t${at}`));
        if (board.final !== undefined || (!hasExited && (round + at) % 40 !== 0)) continue;
        const text = slack.replies(board.thread)[0]?.text ?? '';
        if (text !== board.text)
          Object.assign(board, { text, at: Date.now(), longest: Math.max(board.longest, Date.now() - board.at) });
        if (text.includes('✓ busy')) board.final = Date.now() - statSync(join(marks, `t${at}`)).mtimeMs;
      }
      await sleep(25);
    }
    await asking;
    return {
      threads: threads.length,
      'with exactly one board': threads.filter(({ thread }) => slack.replies(thread).length === 1).length,
      '429s and other violations': slack.violations.length,
      'harness exit to final state': summary(threads.map(({ final = 0 }) => final)),
      'longest time without a refresh, s': Math.round(Math.max(...threads.map(({ longest }) => longest)) / 1000),
    };
  }
  return { harnesses: { busy: shell(script) }, watch };
}

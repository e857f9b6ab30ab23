import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { tempDir } from '../support/repo.ts';
import type { Reply, Sent } from '../support/slack/index.ts';
import { median, summary, timed } from './support/measure.ts';
import { editCheckout, generateRepo, spread, timeWorktreeAdd } from './support/repository.ts';

// The built program, seen from Slack and from the harness. Each round also times git itself, so noise hits both.

const SIZES = (process.env.FILES ?? '2000,20000,100000').split(',').map(Number);
const BASELINE = 'git worktree add';
/** Long enough for the bot's background work to end, and for Slack's rate limit to allow each edit at once. */
const REST_MS = 2500;

test.each(SIZES)('lanes, %i files', async (files) => {
  const rounds = files > 50_000 ? 3 : 7;
  const repo = await generateRepo(files);

  const marks = tempDir();
  const edit = `for file in ${spread(files, 12, 1).join(' ')}; do echo $$ >> $file; done`;
  const script = `echo > ${marks}/started; cat > /dev/null; sleep 1; ${edit}; echo Done.; echo > ${marks}/exited`;
  const harnesses = { quick: { type: 'command', command: ['/bin/sh', '-c', script] } };
  const { slack } = await startBot({ repo, harnesses });
  /** Waits until the board that was posted for this mention matches. */
  async function boardOf({ thread, ts }: Sent, pattern: RegExp): Promise<Reply> {
    const board = (): Reply | undefined => slack.replies(thread).find((reply) => Number(reply.ts) > Number(ts));
    await expect.poll(() => board()?.text ?? '').toMatch(pattern);
    return board() as Reply;
  }
  const markedAt = (name: string): number => statSync(join(marks, name)).mtimeMs;

  const times = new Map<string, number[]>();
  const note = (what: string, ms: number): unknown => times.set(what, [...(times.get(what) ?? []), ms]);
  let lanes = 0;
  async function task(what: string, thread?: string) {
    await editCheckout(repo, files);
    const mentionedAt = Date.now();
    const sent = await slack.mention('quick --fresh edit twelve files', { thread });
    const board = await boardOf(sent, /✓ quick[\s\S]*12 files/);
    if (lanes > 0) note('harness exit to board', Date.now() - markedAt('exited'));
    note(`mention to harness start, ${what}`, markedAt('started') - mentionedAt);
    if (!thread) lanes++;
    const ready = async (): Promise<number> => (await repo.git('for-each-ref')).split('/lane/').length - 1;
    await expect.poll(ready, { interval: 500 }).toBeGreaterThan(lanes);
    await sleep(REST_MS);
    return { sent, board };
  }

  const { thread } = (await task('new lane')).sent;
  for (let round = 0; round < rounds; round++) {
    note('git status', await timed(() => repo.git('status', '--porcelain')));
    note(BASELINE, await timeWorktreeAdd(repo));
    await sleep(REST_MS);

    const { sent, board } = await task('pooled lane', thread);
    const press = (label: string, result: RegExp): Promise<number> =>
      timed(() => slack.click(board, label).then(() => boardOf(sent, result)));
    note('Integrate, click to board', await press('Integrate', /Integrated into/));
    await sleep(REST_MS);
    note('Undo, click to board', await press('Undo', /Undone by/));
  }
  for (let round = 0; round < rounds / 3; round++) await task('spare lane');

  const ratio = (values: number[], to: string): string => (median(values) / median(times.get(to) ?? [])).toFixed(2);
  const rows = [...times].map(([what, values]) => {
    const figures = { 'median (range)': summary(values), runs: values.length };
    return [what, { ...figures, '÷ worktree add': ratio(values, BASELINE), '÷ status': ratio(values, 'git status') }];
  });
  console.log(`\n${files} files, 25 of them dirty. The harness changes 12.`);
  console.table(Object.fromEntries(rows));
});

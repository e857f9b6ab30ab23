import { resumes } from '../world/boards.ts';
import type { Evidence, Finding } from './checks.ts';

/** A message is taken by a run or becomes a follow-up, once, unless a row says that it did not or may not have arrived. */
export function* steering({ thread, rows }: Evidence, steers: readonly string[]): Generator<Finding> {
  for (const { token } of thread.requests.filter(({ kind }) => kind === 'message')) {
    const found = (why: string): Finding => ['messages to a run lost, doubled or falsely claimed', `${token} ${why}`];
    const says = (words: string): number => rows.filter(({ text }) => text.includes(`\n${words}: ${token} `)).length;
    const heard = steers.filter((text) => text.startsWith(`${token} `)).length;
    const followUps = rows.filter((row) => row.token === token && !resumes(row)).length;
    const [passed, doubted] = [says('Passed on'), says('May not have reached it')];
    if (heard + followUps > 1) yield found(`was taken ${heard} times, and has ${followUps} rows`);
    if (passed > heard) yield found('is said to be passed on, and no harness took it');
    if (heard > passed + doubted) yield found('was taken, and no row says so');
    if (passed + doubted + followUps + says('Not passed on') === 0) yield found('is nowhere');
  }
}

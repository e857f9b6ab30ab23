import { FIX_ATTEMPTS } from '../storm/operator.ts';
import { chainOf, hasFinished, resumes } from '../world/boards.ts';
import type { Evidence, Finding } from './checks.ts';

const MOST_RESUMES = 2;

/** A task is resumed by one row, at most twice, and with no agent if its own had finished. */
export function* resuming({ rows, runsOf }: Evidence): Generator<Finding> {
  for (const row of rows) {
    const found = (why: string): Finding => ['resumes repeated or beyond the limit', `${row.id} ${why}`];
    const earlier = chainOf(row, rows).slice(1);
    const successors = rows.filter((other) => resumes(other) === row.id).length;
    if (successors > 1) yield found(`was resumed by ${successors} rows`);
    if (earlier.length > MOST_RESUMES) yield found(`is resume number ${earlier.length}`);
    if (successors > 0 && /^cancelled/m.test(row.text)) yield found('was cancelled, and resumed');
    if (earlier.some(hasFinished) && runsOf(row.id).some(({ reason }) => reason === 'task'))
      yield found('ran an agent that had finished');
  }
}

/** A task and its resumes share their attempts, and the rows count every one that ran. */
export function* fixing({ rows, runsOf }: Evidence): Generator<Finding> {
  for (const row of rows) {
    const chain = chainOf(row, rows);
    const ran = chain.flatMap(({ id }) => runsOf(id)).filter(({ reason }) => reason === 'fix').length;
    const shown = Math.max(...chain.map(({ text }) => Number(/^attempt (\d+) of/m.exec(text)?.[1] ?? 1))) - 1;
    if (ran > Math.min(shown, FIX_ATTEMPTS))
      yield ['fix attempts repeated or beyond the limit', `${row.id} had ${ran}, and shows ${shown}`];
  }
}

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? Number.NaN) + (sorted[sorted.length >> 1] ?? Number.NaN)) / 2;
}

/** `120 ms (98–210)` */
export function summary(values: readonly number[]): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map(Math.round);
  return `${middle} ms (${least}–${most})`;
}

/** Resolves the instant that it holds, as nearly as a timer allows. */
export async function until(holds: () => unknown): Promise<void> {
  while (!holds()) await sleep(1);
}

export function residentMb(pid: number | undefined): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** Of all of its threads, and none of its children. */
export function cpuMs(pid: number | undefined): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return (
    threads.reduce(
      (sum, id) => sum + Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'), 10),
      0,
    ) / 1e6
  );
}

/** Prints each row's times, and its median as a ratio to that of the baseline. */
export function report(title: string, baseline: [string, number[]], rows: Record<string, number[]>): void {
  const [name, base] = baseline;
  const table = Object.entries({ [name]: base, ...rows }).map(([what, values]) => [
    what,
    { 'median (range)': summary(values), runs: values.length, ratio: (median(values) / median(base)).toFixed(2) },
  ]);
  console.log(`\n${title}`);
  console.table(Object.fromEntries(table));
}

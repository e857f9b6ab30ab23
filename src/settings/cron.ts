import { Cron } from 'croner';
import { word } from './values.ts';

/** The first time after `after` at which a schedule is due. croner only computes here, and starts no timer. */
export function nextDue({ cron, timezone }: { cron: string; timezone?: string }, after: number): number | undefined {
  // By croner's own rule, a list such as `0 2,14` would lose a run to summer time and repeat one in winter time.
  const times = new Cron(cron, { timezone, mode: '5-part', fixedTimeRule: 'no-wildcard' });
  return times.nextRun(new Date(after))?.getTime();
}

function comesDue(schedule: Parameters<typeof nextDue>[0]): boolean {
  try {
    return nextDue(schedule, Date.now()) !== undefined;
  } catch {
    return false;
  }
}

// croner takes text with a colon for a single date, which would make the config wrong once it had passed.
export const cron = word.refine(
  (value) => !value.includes(':') && comesDue({ cron: value }),
  'expected a minute, hour, day, month and weekday that will come, such as "0 3 * * 1-5"',
);

export const timezone = word.refine(
  (value) => comesDue({ cron: '@daily', timezone: value }),
  'expected a time zone, such as Europe/Berlin',
);

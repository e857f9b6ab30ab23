import { z } from 'zod';
import { Thread } from './thread.ts';

/** One run of a schedule. It is stored before it starts, so that a restart takes it up under the same key. */
const Firing = z.object({
  key: z.string(),
  due: z.number(),
  /** Later times have come and gone too, and this one run stands for them. */
  isSeveral: z.boolean().optional(),
  /** Who pressed Run now. */
  by: z.string().optional(),
});
export type Firing = z.infer<typeof Firing>;

/** What is kept for a schedule beside its entry in the config. */
export const ScheduleState = z.object({
  /** When this host first had it. */
  since: z.number(),
  /** The cron expression and time zone that `until` was reckoned by. */
  times: z.string(),
  /** Every time up to this one has been run or passed over. */
  until: z.number(),
  pausedBy: z.string().optional(),
  firing: Firing.optional(),
  last: z.object({ key: z.string(), thread: Thread }).optional(),
  /** Why the latest firing could not open its thread. */
  problem: z.string().optional(),
});
export type ScheduleState = z.infer<typeof ScheduleState>;

/** How the key of a firing begins. It is the same on every host, so that a gateway can refuse a second. */
export const FIRING_KEY = 'schedule:';

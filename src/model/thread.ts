import { z } from 'zod';

/** Where a conversation takes place. `id` is the platform's key for the thread, such as the first message's id. */
export const Thread = z.object({ platform: z.string(), channel: z.string(), id: z.string() });
export type Thread = z.infer<typeof Thread>;

export function scopeOf(thread: Thread): string {
  return `${thread.platform}:${thread.channel}:${thread.id}`;
}

import { z } from 'zod';

/** Where a conversation takes place. `id` is the platform's key for the thread, such as the first message's id. */
export const Thread = z.object({ platform: z.string(), channel: z.string(), id: z.string() });
export type Thread = z.infer<typeof Thread>;

/** The `id` of the thread that a whole direct chat is under `directChat: continuous`. Its messages are top-level ones. */
export const MAIN_THREAD = 'main';

/** The platform of the threads that `threadlane run` makes. */
export const TERMINAL = 'terminal';

export function scopeOf(thread: Thread): string {
  return `${thread.platform}:${thread.channel}:${thread.id}`;
}

/** A file that someone put in a thread. `name` is untrusted, and `ref` means something only to the adapter. */
export const SharedFile = z.object({ name: z.string(), bytes: z.number().optional(), ref: z.string() });
export type SharedFile = z.infer<typeof SharedFile>;

import type { Thread } from '../model/thread.ts';
import type { Part } from '../model/view.ts';
import type { Chat } from '../ports/chat.ts';
import { pause } from '../util/timers.ts';

/** A reply is worth more than its names and links, so it waits no longer than this for one. */
const LOOKUP_MS = 5000;

/** What a platform can tell about people and threads. */
export type Directory = Pick<Chat, 'platform' | 'link' | 'nameOf'>;

/** A person's name, for a sentence that should not notify them as a mention would. It falls back on their id. */
export async function personName(directory: Directory | undefined, person: string): Promise<string> {
  return (await ifPrompt(directory?.nameOf?.({ person }))) ?? person;
}

/** A link to the thread of this task, if its platform gives one. Only in a body does an address become a link. */
export async function linkParts(directory: Directory | undefined, thread: Thread, task: string): Promise<Part[]> {
  const text = directory?.platform === thread.platform && (await ifPrompt(directory.link?.(thread)));
  return text ? [{ kind: 'body', format: 'markdown', text, fileName: `${task}-link.txt` }] : [];
}

async function ifPrompt(lookup: Promise<string | undefined> | undefined): Promise<string | undefined> {
  const answered = new AbortController();
  const late = pause(LOOKUP_MS, answered.signal).then(() => undefined);
  return Promise.race([lookup?.catch(() => undefined), late]).finally(() => answered.abort());
}

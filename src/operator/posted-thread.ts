import type { Input } from '../bot/respond.ts';
import { READ_RETRIES, retryTransient } from '../bot/retry-transient.ts';
import type { Channels } from '../bot/unattended/channels.ts';
import { say } from '../model/text.ts';
import type { Thread } from '../model/thread.ts';
import { textView } from '../model/view.ts';
import type { Config } from '../settings/config.ts';
import { messageOf, oneLine } from '../util/strings.ts';

const OPENING_CHARS = 200;

/** The chat thread of a `threadlane run --post`. The same name in the same channel leads to the same thread. */
export async function postedThread(
  channels: Channels,
  { channel, name, input }: { channel: string; name: string; input: Input },
  { mask }: Pick<Config, 'mask'>,
): Promise<Thread> {
  if (typeof input !== 'string') throw new Error('--post is for a task. Give a command without it.');
  const view = textView(say`From a terminal: ${oneLine(mask(input), OPENING_CHARS)}`);
  try {
    return await retryTransient(() => channels.openThread(channel, `post:${channel}:${name}`, view), READ_RETRIES);
  } catch (error) {
    throw new Error(`Nothing ran, because no thread could be opened in ${channel}: ${messageOf(error)}`);
  }
}

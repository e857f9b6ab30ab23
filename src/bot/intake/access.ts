import type { Outbox } from '../../board/outbox/outbox.ts';
import type { Actor } from '../../model/request.ts';
import { dayOf } from '../../model/spend.ts';
import { code, mention, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { textView } from '../../model/view.ts';
import type { Log } from '../../ports/log.ts';
import type { Config } from '../../settings/config.ts';
import type { SeenInputs } from './seen.ts';

/** The page's token and the socket's file mode admit only whoever runs the bot. */
export function isLocal(platform: string): boolean {
  return platform === 'web' || platform === 'terminal';
}

/** `undefined` for a stranger. */
export function actorOf(platform: string, person: string, { access }: Pick<Config, 'access'>): Actor | undefined {
  if (isLocal(platform) || access.admins.includes(person)) return { person, admin: true };
  return access.users.includes(person) ? { person, admin: false } : undefined;
}

/** Tells a stranger so, but only once a day in each channel, or they could make the bot flood it. */
export async function turnAway(
  { seen, outbox, log }: { seen: SeenInputs; outbox: Outbox; log: Log },
  thread: Thread,
  person: string,
  key: string,
): Promise<void> {
  log.warn({ thread: scopeOf(thread), person }, 'refused someone who is not in access.users');
  const told = `stranger:${thread.platform}:${thread.channel}:${person}:${dayOf(Date.now())}`;
  if (await seen.has(told)) return;
  await seen.mark(told);
  const how = say`Whoever runs it can add your id, ${code(person)}, to ${code('access.users')} in the config.`;
  void outbox.reply(
    thread,
    `reply:${key}`,
    textView(say`${mention(person)} you are not allowed to use this bot. ${how}`),
  );
}

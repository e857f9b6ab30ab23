import type { WebClient } from '@slack/web-api';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { Named } from '../../../src/ports/chat.ts';
import { unlessAborted } from '../../../src/util/timers.ts';
import { asOneWord, type NameOf } from '../shared/names.ts';

const USER_MENTION = /<@([UW]\w+)>/g;
/** Slack allows 3 seconds for an acknowledgement, and a name that comes later than this stays an id. */
const NAMING_MS = 1000;

/** Gives each mention of a person a label with their name, which Slack leaves out. */
export async function withNames(text: string, botIds: readonly string[], names: NameOf): Promise<string> {
  const people = [...text.matchAll(USER_MENTION)].flatMap(([, id = '']) => (botIds.includes(id) ? [] : id));
  const lookUp = (person: string): Promise<string | undefined> =>
    unlessAborted(names({ person }), AbortSignal.timeout(NAMING_MS)).catch(() => undefined);
  const found = await Promise.all(people.map(lookUp));
  return text.replace(USER_MENTION, (mention, id: string) => {
    const name = found[people.indexOf(id)];
    return name ? `<@${id}|${asOneWord(name)}>` : mention;
  });
}

export async function linkTo(client: WebClient, { channel, id }: Thread): Promise<string | undefined> {
  if (id === MAIN_THREAD) return new URL(`/app_redirect?channel=${channel}`, client.slackApiUrl).href;
  return (await client.chat.getPermalink({ channel, message_ts: id })).permalink;
}

export async function nameOf(client: WebClient, of: Named): Promise<string | undefined> {
  if ('channel' in of) return (await client.conversations.info(of)).channel?.name;
  const { user } = await client.users.info({ user: of.person });
  return user?.profile?.display_name || user?.real_name || user?.name;
}

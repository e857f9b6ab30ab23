import type { Thread } from '../../../src/model/thread.ts';
import type { Named } from '../../../src/ports/chat.ts';
import type { Api } from './api.ts';

/** An AppLink to the thread's topic, or else to its chat. It is built here, since asking for one would cost a call. */
export function linkTo({ origin }: Api, { channel }: Thread, topic: string | undefined): string {
  const client = `${origin.replace('//open.', '//applink.')}/client`;
  if (!topic) return `${client}/chat/open?${new URLSearchParams({ openChatId: channel })}`;
  // The desktop and mobile clients spell these parameters differently.
  const ids = { open_chat_id: channel, open_thread_id: topic, openchatid: channel, openthreadid: topic };
  return `${client}/thread/open?${new URLSearchParams({ ...ids, thread_position: '-1' })}`;
}

export async function nameOf({ client }: Api, of: Named): Promise<string | undefined> {
  if ('channel' in of) {
    return (await client.im.v1.chat.get({ path: { chat_id: encodeURIComponent(of.channel) } })).data?.name;
  }
  return (await client.contact.v3.user.get({ path: { user_id: encodeURIComponent(of.person) } })).data?.user?.name;
}

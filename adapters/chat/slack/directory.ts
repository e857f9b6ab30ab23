import type { WebClient } from '@slack/web-api';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { Named } from '../../../src/ports/chat.ts';

export async function linkTo(client: WebClient, { channel, id }: Thread): Promise<string | undefined> {
  if (id === MAIN_THREAD) return new URL(`/app_redirect?channel=${channel}`, client.slackApiUrl).href;
  return (await client.chat.getPermalink({ channel, message_ts: id })).permalink;
}

export async function nameOf(client: WebClient, of: Named): Promise<string | undefined> {
  if ('channel' in of) return (await client.conversations.info(of)).channel?.name;
  const { user } = await client.users.info({ user: of.person });
  return user?.profile?.display_name || user?.real_name || user?.name;
}

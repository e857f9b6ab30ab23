import { ChatError } from '../../../src/ports/chat.ts';
import type { Api } from './api.ts';
import { signInError } from './errors.ts';

export interface Identity {
  /** The ids under which the bot appears as a sender or in a mention. */
  ids: string[];
  name?: string;
}

const ALL_GROUP_MESSAGES = ['im:message.group_msg', 'im:message.group_msg:readonly'];
const GRANTED = 1;

export async function identify(api: Api, signal?: AbortSignal): Promise<Identity> {
  // The SDK has no typed method for this route.
  const { bot } = await api
    .call<{ bot?: { open_id?: string; app_name?: string } }>({ method: 'GET', path: '/bot/v3/info', signal })
    .catch((error: unknown) => {
      throw signInError(error);
    });
  if (!bot?.open_id)
    throw new ChatError('unauthorised', 'The Feishu app has no bot. Add that ability, and publish it.');
  return { ids: [bot.open_id, api.appId], name: bot.app_name };
}

/** `undefined` if Feishu does not list them. */
export async function grantedScopes(api: Api, signal?: AbortSignal): Promise<string[] | undefined> {
  const answer = await api
    .clientWith(signal)
    .application.v6.scope.list()
    .catch(() => undefined);
  // A scope of the type `user` is for calls on a person's behalf, which the bot never makes.
  return answer?.data?.scopes
    ?.filter((scope) => scope.grant_status === GRANTED && scope.scope_type !== 'user')
    .map((scope) => scope.scope_name);
}

/** False if the scopes cannot be listed. People are then told to mention the bot, which always works. */
export async function receivesAllGroupMessages(api: Api, signal: AbortSignal): Promise<boolean> {
  return (await grantedScopes(api, signal))?.some((scope) => ALL_GROUP_MESSAGES.includes(scope)) ?? false;
}

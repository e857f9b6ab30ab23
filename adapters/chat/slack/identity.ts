import type { WebClient } from '@slack/web-api';
import type { SignIn } from '../../../src/ports/definitions.ts';
import { createClient } from './client.ts';
import { tokenError } from './errors.ts';
import { createDispatcher } from './proxy.ts';

export interface Credentials {
  botToken: string;
  appToken: string;
  apiUrl: string;
}

/** The scopes in config/slack-manifest.yaml that the bot needs. */
const SCOPES = [
  'app_mentions:read',
  'channels:history',
  'groups:history',
  'im:history',
  'chat:write',
  'files:read',
  'files:write',
  'reactions:write',
];

/** The manifest's other scopes, which an app that was made from an older one lacks. */
const OPTIONAL_SCOPES = Object.entries({
  'mpim:history': 'group direct messages, with the event message.mpim',
  'users:read': "people's names",
  'channels:read': "channels' names",
  'groups:read': "private channels' names",
});

/** Finds the bot's ids. `scopes` comes from a response header, which a proxy may drop. */
export async function identify(client: WebClient): Promise<{ ids: string[]; name?: string; scopes?: string[] }> {
  const { user_id, bot_id, user, response_metadata } = await client.auth.test().catch((error: unknown) => {
    throw tokenError('botToken', error);
  });
  if (!user_id || !bot_id) throw new Error('slack.botToken is not a bot token. Use the one that starts with xoxb-.');
  return { ids: [user_id, bot_id], name: user, scopes: response_metadata?.scopes };
}

/** Checks both tokens. It opens no socket, because that would take events away from a running bot. */
export async function checkSlack(options: Credentials): Promise<SignIn> {
  const { botToken, appToken, apiUrl } = options;
  const dispatcher = createDispatcher();
  try {
    const { name, scopes } = await identify(createClient(botToken, apiUrl, dispatcher));
    await createClient(appToken, apiUrl, dispatcher)
      .apps.connections.open()
      .catch((error: unknown) => {
        throw tokenError('appToken', error);
      });
    const lacks = (scope: string): boolean => scopes?.includes(scope) === false;
    return {
      botName: name,
      missingScopes: SCOPES.filter(lacks),
      couldGain: OPTIONAL_SCOPES.filter(([scope]) => lacks(scope)),
    };
  } finally {
    await dispatcher.destroy();
  }
}

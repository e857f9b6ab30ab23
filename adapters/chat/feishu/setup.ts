import type { PlatformSetup } from '../../../src/ports/definitions.ts';
import { Api } from './api.ts';
import type { Credentials } from './credentials.ts';
import { grantedScopes, identify } from './identity.ts';
import { originOf } from './sdk.ts';

/** Each scope that the bot needs, with the wider ones that include it. */
const SCOPES: Record<string, string[]> = {
  'im:message:send_as_bot': ['im:message'],
  'im:message.group_at_msg:readonly': ['im:message.group_at_msg', 'im:message.group_msg'],
  'im:message.p2p_msg:readonly': ['im:message.p2p_msg'],
  'im:resource': ['im:resource:upload'],
  'im:message:readonly': ['im:message'],
  'im:message.reactions:write_only': ['im:message'],
};
const OPTIONAL_SCOPE = 'im:message.group_msg (optional: to read earlier messages in groups)';

export const setup: PlatformSetup<Credentials> = {
  guide: ({ choice, apiUrl }) => ({
    link: `${originOf(choice)}/app`,
    steps: [
      'Open the link below and create a custom app.',
      'Under Add Features, add Bot.',
      ['Under Permissions & Scopes, add:', ...Object.keys(SCOPES), OPTIONAL_SCOPE].join('\n     '),
      'Under Version Management & Release, publish a version.',
      'Under Credentials & Basic Info, copy the App ID and the App Secret.',
    ],
    onceConnected: `While the bot is connected, open Events & Callbacks and choose the long connection in both tabs.
Add the event im.message.receive_v1 and the callback card.action.trigger, and publish another version.`,
    settings: { domain: apiUrl ?? choice },
  }),
  async check(credentials) {
    const api = new Api(credentials);
    const { name: botName } = await identify(api);
    const granted = await grantedScopes(api);
    if (!granted) return { botName, uncheckedScopes: Object.keys(SCOPES) };
    const missing = Object.entries(SCOPES).filter((scopes) => !scopes.flat().some((scope) => granted.includes(scope)));
    return { botName, missingScopes: missing.map(([scope]) => scope) };
  },
  scopeRemedy: 'Add them under Permissions & Scopes, and publish a version.',
};

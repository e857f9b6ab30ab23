import type { PlatformSetup } from '../../../src/ports/definitions.ts';
import { Api } from './api.ts';
import type { Credentials } from './credentials.ts';
import { grantedScopes, identify } from './identity.ts';
import { register } from './register.ts';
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
/** The scopes that the bot can do without, each with what it brings and the wider ones that include it. */
const OPTIONAL_SCOPES: [scope: string, purpose: string, ...wider: string[]][] = [
  ['im:message.group_msg', 'earlier messages and a plain cancel in groups', 'im:message.group_msg:readonly'],
  ['im:message.group_msg.include_bot:read', "other apps' alerts"],
  ['im:chat:read', "groups' names", 'im:chat:readonly', 'im:chat'],
  ['contact:contact.base:readonly', 'looking people up', 'contact:contact:readonly_as_app'],
  ['contact:user.base:readonly', "people's names", 'contact:contact:readonly_as_app'],
];
const EVENTS = ['im.message.receive_v1', 'im.message.updated_v1', 'im.message.recalled_v1'];
const CALLBACK = 'card.action.trigger';

export const setup: PlatformSetup<Credentials> = {
  guide: ({ choice, apiUrl }) => ({
    link: `${originOf(choice)}/app`,
    steps: [
      'Open the link below and create a custom app.',
      'Under Add Features, add Bot.',
      [
        'Under Permissions & Scopes, add:',
        ...Object.keys(SCOPES),
        ...OPTIONAL_SCOPES.map(([scope, purpose]) => `${scope} (optional: ${purpose})`),
      ].join('\n     '),
      'Under Version Management & Release, publish a version, with everyone who will use it in its Availability.',
      'Under Credentials & Basic Info, copy the App ID and the App Secret.',
    ],
    onceConnected: `While the bot is connected, open Events & Callbacks and choose the long connection in both tabs.
Add the events ${EVENTS.join(', ')}
and the callback ${CALLBACK}, and publish another version.`,
    settings: { domain: apiUrl ?? choice },
  }),
  async check(credentials) {
    const api = new Api(credentials);
    const { name: botName } = await identify(api);
    const granted = await grantedScopes(api);
    if (!granted) return { botName, uncheckedScopes: Object.keys(SCOPES) };
    const lacks = (scope: string, wider: string[]): boolean => ![scope, ...wider].some((one) => granted.includes(one));
    return {
      botName,
      missingScopes: Object.entries(SCOPES).flatMap(([scope, wider]) => (lacks(scope, wider) ? [scope] : [])),
      couldGain: OPTIONAL_SCOPES.filter(([scope, , ...wider]) => lacks(scope, wider)).map(([scope, purpose]) => [
        scope,
        purpose,
      ]),
    };
  },
  register: (options) =>
    register(options, {
      preset: false,
      scopes: { tenant: [...Object.keys(SCOPES), ...OPTIONAL_SCOPES.map(([scope]) => scope)] },
      events: { items: { tenant: EVENTS } },
      callbacks: { items: [CALLBACK] },
    }),
  scopeRemedy: 'Add them under Permissions & Scopes, and publish a version.',
};

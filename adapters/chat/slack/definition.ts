import type { PlatformDefinition } from '../../../src/ports/definitions.ts';
import type { Credentials } from './identity.ts';

export const slack: PlatformDefinition<Credentials> = {
  name: 'slack',
  schema({ z }) {
    const token = (kind: string, prefix: string) => {
      const message = `expected a token that starts with ${prefix}`;
      const hint = `The ${kind} that starts with ${prefix}. Keep it in .env, and name its variable here.`;
      return z.string(message).trim().startsWith(prefix, message).describe(hint);
    };
    return z.strictObject({
      botToken: token('token', 'xoxb-'),
      appToken: token('app-level token', 'xapp-'),
      apiUrl: z.url({ protocol: /^https?$/, error: 'expected an http(s) URL' }).default('https://slack.com/api/'),
    });
  },
  secrets: ({ botToken, appToken }) => [botToken, appToken],
  title: () => 'Slack',
  choices: { slack: 'Slack' },
  credentials: [
    { key: 'appToken', variable: 'SLACK_APP_TOKEN', label: 'App-level token (xapp-…)', pattern: /^xapp-[\w.-]+$/ },
    { key: 'botToken', variable: 'SLACK_BOT_TOKEN', label: 'Bot token (xoxb-…)', pattern: /^xoxb-[\w.-]+$/ },
  ],
  load: async (section, services) => (await import('./index.ts')).createSlackChat({ ...section, ...services }),
  loadSetup: async () => (await import('./setup.ts')).setup,
};

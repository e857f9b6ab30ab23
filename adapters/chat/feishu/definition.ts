import type { PlatformDefinition } from '../../../src/ports/definitions.ts';
import { APP_ID, type Credentials } from './credentials.ts';

/** With an id of any other form, the SDK's socket never connects and reports no error. */
const WRONG_ID = 'expected cli_ and 16 hexadecimal digits';

export const feishu: PlatformDefinition<Credentials> = {
  name: 'feishu',
  schema: ({ z, word }) =>
    z.strictObject({
      appId: z.string(WRONG_ID).trim().regex(APP_ID, WRONG_ID),
      appSecret: word,
      domain: z
        .union([z.enum(['feishu', 'lark']), z.url({ protocol: /^https?$/ })], 'expected feishu, lark or an http(s) URL')
        .default('feishu')
        .describe('feishu, lark or a URL.'),
    }),
  secrets: ({ appSecret }) => [appSecret],
  title: ({ domain }) => (domain === 'lark' ? 'Lark' : 'Feishu'),
  choices: { feishu: 'Feishu', lark: 'Lark' },
  credentials: [
    { key: 'appId', variable: 'FEISHU_APP_ID', label: 'App ID (cli_…)', pattern: APP_ID },
    { key: 'appSecret', variable: 'FEISHU_APP_SECRET', label: 'App Secret', pattern: /^[^\s']+$/ },
  ],
  load: async (section, services) => (await import('./index.ts')).createFeishuChat({ ...section, ...services }),
  loadSetup: async () => (await import('./setup.ts')).setup,
};

import type { PlatformDefinition } from '../../../src/ports/definitions.ts';
import { APP_ID, FREE_CALLS_PER_MONTH, type Section } from './credentials.ts';

/** With an id of any other form, the SDK's socket never connects and reports no error. */
const WRONG_ID = 'expected cli_ and 16 hexadecimal digits';
const WRONG_QUOTA = 'expected a whole number of at least 1000, or unlimited';

export const feishu: PlatformDefinition<Section> = {
  name: 'feishu',
  schema: ({ z, word }) =>
    z.strictObject({
      appId: z.string(WRONG_ID).trim().regex(APP_ID, WRONG_ID),
      appSecret: word,
      domain: z
        .union([z.enum(['feishu', 'lark']), z.url({ protocol: /^https?$/ })], 'expected feishu, lark or an http(s) URL')
        .default('feishu')
        .describe('feishu, lark or a URL.'),
      callsPerMonth: z
        .union([z.int().min(1000, WRONG_QUOTA), z.literal('unlimited')], WRONG_QUOTA)
        .optional()
        .describe(
          `The tenant's quota of API calls, which sets how often progress is shown. The default is ${FREE_CALLS_PER_MONTH}.`,
        ),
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

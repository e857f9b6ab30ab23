import { onTestFinished } from 'vitest';
import { type Method, startFeishu } from '../../support/feishu/index.ts';
import { type Reply, type Sent, type Slack, startSlack } from '../../support/slack/index.ts';

export type Message = Omit<Reply, 'blocks'>;
export type Fault = 429 | 500 | 503 | 'lost';

const NOT_IN_CHAT = 230002;

/** What the storm needs of either stand-in. */
export interface Platform {
  name: string;
  /** The calls that can be made to fail. */
  methods: Record<'post' | 'edit' | 'read' | 'connect', string>;
  calls: readonly { method: string }[];
  violations: readonly string[];
  mention(text: string, where: { channel?: string; thread?: string; undelivered: true }): Promise<Sent>;
  press(message: { ts: string }, action: string): Promise<unknown>;
  replies(thread: string): Message[];
  fail(method: string, fault: Fault, times: number): void;
  openSockets(): number;
  dropSockets(): void;
}

/** The bot's count of its calls dies with it, so the rates are lifted here, and 429s are injected instead. */
export async function startPlatforms(): Promise<{ platforms: [Platform, Platform]; slack: Slack; config: object }> {
  const slack = await startSlack({ editsPerMinute: 10_000, postsPerTenSeconds: 1000 });
  const feishu = await startFeishu({ editsPerSecond: 100, postsPerSecond: 100 });
  onTestFinished(async () => void (await Promise.all([slack.close(), feishu.close()])));
  // The schedules' channel is on Slack. The bot asks each platform for it, and the stand-in would take any name.
  feishu.fail('message.create', { code: NOT_IN_CHAT }, Number.POSITIVE_INFINITY);
  const { botToken, appToken, apiUrl } = slack;
  return {
    slack,
    config: { slack: { botToken, appToken, apiUrl }, feishu: feishu.config },
    platforms: [
      {
        ...slack,
        name: 'Slack',
        methods: {
          post: 'chat.postMessage',
          edit: 'chat.update',
          read: 'conversations.replies',
          connect: 'apps.connections.open',
        },
      },
      {
        ...feishu,
        name: 'Feishu',
        methods: { post: 'message.reply', edit: 'message.patch', read: 'message.list', connect: 'endpoint' },
        fail: (method, fault, times) => feishu.fail(method as Method, fault, times),
      },
    ],
  };
}

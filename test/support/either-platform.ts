import { writeFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { type Setup, watching } from './bot.ts';
import { startFeishu } from './feishu/index.ts';
import { prepareHost } from './host.ts';
import type { Reply, Sent } from './slack/index.ts';

export const PLATFORMS = ['slack', 'feishu'] as const;
export type PlatformName = (typeof PLATFORMS)[number];

/** The app that sends each stand-in's alerts. */
export const ALERTING_APP = { slack: 'AOTHER', feishu: 'cli_fedcba9876543210' };

type Where = { thread?: string; channel?: string; user?: string };
type Written = Pick<Sent, 'thread' | 'ts' | 'redeliver'>;

/** What the two stand-ins have in common. */
export interface StandIn {
  mention(text: string, where?: Where): Promise<Written>;
  say(text: string, where?: Where): Promise<Written>;
  dm(text: string, where?: Where): Promise<Written>;
  alert(alert: { text: string }, where?: Where): Promise<Written>;
  click(message: { ts: string }, label: string, who?: { user?: string; nth?: number }): Promise<unknown>;
  replies(thread: string): Omit<Reply, 'blocks'>[];
  posts(channel: string): Omit<Reply, 'blocks'>[];
}

export async function startCheckedFeishu() {
  const feishu = await startFeishu();
  onTestFinished(async () => {
    await feishu.close();
    expect(feishu.violations).toEqual([]);
  });
  return feishu;
}

/** A host in the test's own process, connected to this platform only. */
export async function startHostOn(platform: PlatformName, setup: Setup = {}) {
  const feishu = platform === 'feishu' ? await startCheckedFeishu() : undefined;
  const sections = feishu && { slack: undefined, feishu: feishu.config };
  const rig = await prepareHost({ ...setup, config: { ...sections, ...setup.config } });
  const chat: StandIn = feishu ?? rig.slack;
  await rig.start();
  return {
    ...rig,
    chat,
    ...watching(chat),
    opened: openedIn(chat),
    /** Lays sections over the config that it started with, in its file. */
    rewrite: (sections: object) => writeFileSync(rig.file, JSON.stringify({ ...rig.config, ...sections })),
  };
}

/** Waits until the bot has opened exactly `count` threads in a channel, and gives the last. */
export function openedIn(chat: StandIn) {
  return async (channel: string, count: number) => {
    await expect.poll(() => chat.posts(channel).length).toBe(count);
    const { ts = '', text = '' } = chat.posts(channel).at(-1) ?? {};
    return { thread: ts, text };
  };
}

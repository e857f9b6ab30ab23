import type { WebChatOptions } from '../../adapters/chat/web/index.ts';
import type { Chat } from '../ports/chat.ts';
import type { Harness, HarnessSetup } from '../ports/harness.ts';
import type { Collections, Log } from '../ports/host.ts';
import type { Overview } from '../ports/overview.ts';
import type { Config } from '../settings/config.ts';
import type { HarnessType } from '../settings/schema.ts';

/** Adapters are loaded only when the config names them: a chat SDK alone costs half a second. */

export type Welcome = WebChatOptions['welcome'];

const HARNESSES: Record<HarnessType, () => Promise<(setup: HarnessSetup) => Harness>> = {
  claude: async () => (await import('../../adapters/harness/claude/index.ts')).createClaudeHarness,
  codex: async () => (await import('../../adapters/harness/codex/index.ts')).createCodexHarness,
  opencode: async () => (await import('../../adapters/harness/acp/index.ts')).createOpenCodeHarness,
  gemini: async () => (await import('../../adapters/harness/acp/index.ts')).createGeminiHarness,
  amp: async () => (await import('../../adapters/harness/amp/index.ts')).createAmpHarness,
  acp: async () => (await import('../../adapters/harness/acp/index.ts')).createAcpHarness,
  command: async () => (await import('../../adapters/harness/command/index.ts')).createCommandHarness,
};

export async function loadHarnesses({ harnesses }: Config): Promise<Map<string, Harness>> {
  const loaded = harnesses.map(async (entry) => [entry.name, (await HARNESSES[entry.type]())(entry)] as const);
  return new Map(await Promise.all(loaded));
}

export interface Connection {
  chat: Chat;
  /** What to tell the operator once it has started. */
  greeting(): string;
  link?(): string;
}

export function platformsOf({ slack, feishu, web }: Config): string[] {
  return [...(slack ? ['slack'] : []), ...(feishu ? ['feishu'] : []), ...(web ? ['web'] : [])];
}

export async function loadChats(
  { slack, feishu, web, language }: Config,
  {
    collections,
    log,
    welcome,
    overview,
  }: { collections: Collections; log: Log; welcome: Welcome; overview(): Promise<Overview> },
): Promise<Connection[]> {
  const connections: Connection[] = [];
  if (web) {
    const { createWebChat } = await import('../../adapters/chat/web/index.ts');
    const chat = createWebChat({ ...web, collections, log, welcome, overview: await overview() });
    connections.push({ chat, link: chat.url, greeting: () => `The local page is at ${chat.url()}` });
  }
  if (slack) {
    const { createSlackChat } = await import('../../adapters/chat/slack/index.ts');
    connections.push({ chat: createSlackChat({ ...slack, language, log }), greeting: () => 'Connected to Slack.' });
  }
  if (feishu) {
    const { createFeishuChat } = await import('../../adapters/chat/feishu/index.ts');
    const chat = createFeishuChat({ ...feishu, language, collections, log });
    connections.push({ chat, greeting: () => `Connected to ${feishu.domain === 'lark' ? 'Lark' : 'Feishu'}.` });
  }
  return connections;
}

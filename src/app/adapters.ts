import type { WebChatOptions } from '../../adapters/chat/web/index.ts';
import type { Chat } from '../ports/chat.ts';
import type { Collections } from '../ports/collections.ts';
import type { Harness, HarnessSetup } from '../ports/harness.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import type { HarnessType } from '../settings/schema.ts';
import type { Host } from './host.ts';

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

const RELAYED = ['slack', 'feishu'];

export function platformsOf({ slack, feishu, web, relay }: Config): string[] {
  const remote = relay ? RELAYED : [...(slack ? ['slack'] : []), ...(feishu ? ['feishu'] : [])];
  return [...remote, ...(web ? ['web'] : [])];
}

export async function loadChats(
  config: Config,
  host: Host,
  { log, welcome, signal }: { log: Log; welcome: Welcome; signal: AbortSignal },
): Promise<Connection[]> {
  const { web, relay } = config;
  const { collections } = host;
  const connections: Connection[] = [];
  if (web) {
    const { createWebChat } = await import('../../adapters/chat/web/index.ts');
    const chat = createWebChat({ ...web, collections, log, welcome, overview: await host.overview() });
    connections.push({ chat, link: chat.url, greeting: () => `The local page is at ${chat.url()}` });
  }
  if (!relay?.host) return [...connections, ...(await loadPlatforms(config, { collections, log }))];

  const { createRelay } = await import('../../adapters/chat/relay/index.ts');
  const link = {
    url: relay.url,
    host: relay.host,
    machine: host.installation,
    describe: host.announcer(),
    log,
    signal,
  };
  const { chats, changed } = createRelay(RELAYED, link);
  host.onChange(changed);
  return [
    ...connections,
    ...chats.map((chat) => ({ chat, greeting: () => `Connected to the gateway as ${relay.host}.` })),
  ];
}

/** The platforms that this process has the credentials for. */
export async function loadPlatforms(
  { slack, feishu, language }: Config,
  { collections, log }: { collections: Collections; log: Log },
): Promise<Connection[]> {
  const connections: Connection[] = [];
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

import type { WebChatOptions } from '../../adapters/chat/web/index.ts';
import { translated } from '../board/language/translate.ts';
import type { PlatformServices } from '../ports/definitions.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import type { Host } from './host.ts';
import { REGISTRY } from './registry.ts';
import type { Connection } from './service.ts';

// An adapter is imported only if the config uses it, because a chat SDK is slow to load.

export type Welcome = WebChatOptions['welcome'];

export const PLATFORM_NAMES: string[] = REGISTRY.platforms.map(({ name }) => name);

/** The platforms whose threads this process serves. A gateway may relay any of them to a host. */
export function platformsOf({ platforms, web, relay }: Config): string[] {
  const remote = relay ? PLATFORM_NAMES : platforms.map(({ definition }) => definition.name);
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
    const { operator } = host;
    const chat = createWebChat({ ...web, collections, log, welcome: translated(welcome, config.language), operator });
    connections.push({ chat, link: chat.url, greeting: () => `The dashboard is at ${chat.url()}` });
  }
  if (!relay?.host) return [...connections, ...(await loadPlatforms(config, { collections, log }))];

  const { createRelay } = await import('../../adapters/chat/relay/index.ts');
  const link = {
    url: relay.url,
    host: relay.host,
    machine: host.installation,
    ...host.announcer(),
    onAccepted: host.onAccepted,
    log,
    signal,
  };
  const { chats, changed } = createRelay(PLATFORM_NAMES, link);
  host.onChange(changed);
  return [
    ...connections,
    ...chats.map((chat) => ({ chat, greeting: () => `Connected to the gateway as ${relay.host}.` })),
  ];
}

/** The platforms that this process has the credentials for. */
export function loadPlatforms(
  { platforms, language }: Config,
  services: Omit<PlatformServices, 'language'>,
): Promise<Connection[]> {
  const connections = platforms.map(async ({ definition, section }) => ({
    chat: await definition.load(section, { ...services, language }),
    greeting: () => `Connected to ${definition.title(section)}.`,
  }));
  return Promise.all(connections);
}

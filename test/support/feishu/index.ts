import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Rates, readingMethods, writingMethods } from './methods.ts';
import { createOpenApi, type OpenApi } from './open-api.ts';
import { createPeople, type People } from './people.ts';
import { type Reply, read } from './reading.ts';
import { createRegistration, REGISTRATION_PATH, type Registration } from './registration.ts';
import { createSockets } from './sockets.ts';
import { APP_ID, APP_SECRET, BOT_USER, createTenant, type Tenant } from './tenant.ts';

export type { Method } from './open-api.ts';
export type { Sent } from './people.ts';
export type { Reply } from './reading.ts';

export interface Settings extends Rates {
  /** How often the app is asked to ping. It notices silence within about twice this. */
  pingSeconds?: number;
  /** The socket is on another host than the API, as it is at Feishu. */
  socketHost?: 'localhost';
}

export interface Feishu
  extends People,
    Pick<Tenant, 'files' | 'reactions' | 'calls' | 'violations' | 'scopes' | 'userScopes'>,
    Pick<Registration, 'scan'>,
    Pick<OpenApi, 'fail' | 'expireTokens'> {
  config: { appId: string; appSecret: string; domain: string };
  botUser: string;
  /** Resolves once the app has a working socket. */
  connected(): Promise<void>;
  /** The bot's cards in a thread, oldest first. */
  replies(thread: string): Reply[];
  /** The bot's top-level cards in a chat, oldest first. */
  posts(channel: string): Reply[];
  /** How many of the app's connections are open, silent ones included. */
  openSockets(): number;
  dropSockets(): void;
  silenceSockets(): void;
  close(): Promise<void>;
}

/** A Feishu tenant on loopback. It speaks the API and the long connection to the real SDK, and enforces the limits. */
export async function startFeishu({ pingSeconds = 3, socketHost, ...rates }: Settings = {}): Promise<Feishu> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { address, port } = server.address() as AddressInfo;

  const tenant = createTenant();
  const { messages, files, reactions, calls, violations, scopes } = tenant;
  const sockets = createSockets(server, pingSeconds);
  const socketUrl = `ws://${socketHost ?? address}:${port}/ws/v2?fpid=1&device_id=1&service_id=1`;
  const api = createOpenApi(tenant, {
    endpoint: () => ({ data: { URL: socketUrl, ClientConfig: sockets.clientConfig } }),
    ...writingMethods(tenant, rates),
    ...readingMethods(tenant),
  });
  const registration = createRegistration(tenant, `http://${address}:${port}`);
  server.on('request', (request, response) => {
    (request.url === REGISTRATION_PATH ? registration : api).handle(request, response).catch((error) => {
      // A bot that is killed in the middle of a request has broken no rule.
      if (request.complete) violations.push(`${request.url}: ${error}`);
      response.writeHead(400).end();
    });
  });

  const cards = () => messages.filter((one) => one.user === APP_ID && one.type === 'interactive' && !one.deleted);

  return {
    config: { appId: APP_ID, appSecret: APP_SECRET, domain: `http://${address}:${port}` },
    botUser: BOT_USER,
    ...createPeople(tenant, sockets),
    files,
    reactions,
    calls,
    violations,
    scopes,
    userScopes: tenant.userScopes,
    connected: sockets.connected,
    replies: (thread) =>
      cards()
        .filter((card) => card.thread === thread)
        .map(read),
    posts: (channel) =>
      cards()
        .filter((card) => card.channel === channel && !card.parent_id)
        .map(read),
    scan: registration.scan,
    fail: api.fail,
    expireTokens: api.expireTokens,
    openSockets: sockets.count,
    dropSockets: sockets.drop,
    silenceSockets: sockets.silence,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      sockets.drop();
      server.closeAllConnections();
      await closed;
    },
  };
}

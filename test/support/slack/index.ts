import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createFileHost, type FileHost } from './file-host.ts';
import { fileMethods, messageMethods, type Rates } from './methods.ts';
import { createPeople, type People } from './people.ts';
import { type Reply, read } from './reading.ts';
import { createSockets } from './sockets.ts';
import { createWebApi, type WebApi } from './web-api.ts';
import { APP_TOKEN, BOT_TOKEN, BOT_USER, createWorkspace, type Workspace } from './workspace.ts';

export type { Upload } from './file-host.ts';
export type { Alert, Sent } from './people.ts';
export type { Reply } from './reading.ts';

export interface Slack extends People, Pick<Workspace, 'files' | 'reactions' | 'calls' | 'violations' | 'scopes'> {
  apiUrl: string;
  botToken: string;
  appToken: string;
  botUser: string;
  /** Resolves once the app has a working socket. */
  connected(): Promise<void>;
  /** The bot's messages in a thread, oldest first. */
  replies(thread: string): Reply[];
  /** The bot's top-level messages in a channel or a direct chat, oldest first. */
  posts(channel: string): Reply[];
  fail: WebApi['fail'];
  downloads: FileHost['downloads'];
  /** How many of the app's connections are open, silent ones included. */
  openSockets(): number;
  dropSockets(): void;
  silenceSockets(): void;
  refreshSockets(): void;
  close(): Promise<void>;
}

/** A Slack workspace on loopback. It speaks the Web API and Socket Mode to the real SDK, and enforces Slack's limits. */
export async function startSlack(rates: Rates = {}): Promise<Slack> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  const workspace = createWorkspace();
  const { messages, files, reactions, calls, violations, scopes } = workspace;
  const sockets = createSockets(server);
  const fileHost = createFileHost(workspace, `http://${host}`);
  const api = createWebApi(workspace, {
    'apps.connections.open': () => ({ url: `ws://${host}/link` }),
    ...messageMethods(workspace, sockets, rates),
    ...fileMethods(workspace, `http://${host}`),
    'files.info': fileHost.info,
  });
  server.on('request', (request, response) => {
    if (fileHost.serve(request, response)) return;
    api.handle(request, response).catch((error) => {
      // A bot that is killed in the middle of a request has broken no rule.
      if (request.complete) violations.push(`${request.url}: ${error}`);
      response.writeHead(400).end();
    });
  });

  return {
    apiUrl: `http://${host}/api/`,
    botToken: BOT_TOKEN,
    appToken: APP_TOKEN,
    botUser: BOT_USER,
    ...createPeople(workspace, sockets, fileHost),
    files,
    reactions,
    calls,
    violations,
    scopes,
    downloads: fileHost.downloads,
    openSockets: sockets.count,
    connected: sockets.connected,
    replies: (thread) => messages.filter((message) => message.thread === thread && message.user === BOT_USER).map(read),
    posts: (channel) =>
      messages.filter((one) => one.channel === channel && one.thread === one.ts && one.user === BOT_USER).map(read),
    fail: api.fail,
    dropSockets: sockets.drop,
    silenceSockets: sockets.silence,
    refreshSockets: sockets.refresh,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      sockets.drop();
      server.closeAllConnections();
      await closed;
    },
  };
}

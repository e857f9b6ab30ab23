import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { plain, type Text } from '../../../src/model/text.ts';
import { type Chat, ChatError, type Pace } from '../../../src/ports/chat.ts';
import type { Collections } from '../../../src/ports/collections.ts';
import type { Log } from '../../../src/ports/log.ts';
import type { DashboardApi } from '../../../src/ports/operator.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { createApp, PLATFORM } from './app.ts';
import { openChannel } from './channel.ts';
import { issueToken } from './token.ts';
import type { Entry, Welcome } from './wire.ts';

export interface WebChatOptions {
  /** 0 takes any free port. */
  port: number;
  collections: Collections;
  log: Log;
  welcome: Welcome<Text>;
  operator: DashboardApi;
}

export interface WebChat extends Chat {
  /** The link to open, known once started. It holds the token: print it, but do not log it. */
  url(): string;
}

const LOOPBACK = '127.0.0.1';

/** Each edit is a write to disk, and a board's clock shows nothing finer than seconds. */
const PACE: Pace = { editsPerMinute: 0, editGapMs: 1000, postGapMs: 0 };

/** The dashboard as a chat platform. */
export function createWebChat({ port, collections, log, welcome, operator }: WebChatOptions): WebChat {
  const channel = openChannel(collections, log);
  const server = createServer();
  let url: string | undefined;

  async function amend(thread: string, id: string, change: (entry: Entry) => Entry): Promise<void> {
    if (!(await retryable(channel.amend(thread, id, change)))) {
      throw new ChatError('message_gone', `The dashboard has no message ${id}`);
    }
  }

  return {
    platform: PLATFORM,
    pace: PACE,

    url() {
      if (!url) throw new Error('The dashboard has no link until it has started');
      return url;
    },

    async start(inbox) {
      const token = await issueToken(collections);
      const app = createApp({ channel, inbox, operator, token, welcome: flattened(welcome), log });
      // By default the listener would replace the global Request and Response of the whole process.
      server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
      url = `http://${LOOPBACK}:${await listen(server, port)}/${token.secret}/`;
      server.on('error', (error) => log.warn({ error: error.message }, 'the dashboard could not accept a connection'));
      await token.remember().catch((error: unknown) => {
        log.warn({ error: messageOf(error) }, 'the link to the dashboard will not outlast a restart');
      });
    },

    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      // An open tab never ends its event stream.
      server.closeAllConnections();
      await closed;
    },

    async post(thread, key, view) {
      await retryable(channel.add(thread.id, { kind: 'view', id: postId(key), at: Date.now(), view }));
      return { messageId: postId(key), shortened: [] };
    },

    async edit(thread, messageId, view) {
      await amend(thread.id, messageId, (entry) => (entry.kind === 'view' ? { ...entry, view } : entry));
      return { messageId, shortened: [] };
    },

    async find(thread, key) {
      return (await retryable(channel.has(thread.id, postId(key)))) ? postId(key) : undefined;
    },

    async attach(thread, file) {
      await retryable(channel.addFile(thread.id, randomUUID(), file));
    },

    async react(thread, messageId) {
      await amend(thread.id, messageId, (entry) => (entry.kind === 'message' ? { ...entry, received: true } : entry));
    },
  };
}

function flattened({ note, examples }: Welcome<Text>): Welcome {
  return {
    note: note === undefined ? undefined : plain(note),
    examples: examples.map(({ text, about }) => ({ text: plain(text), about: plain(about) })),
  };
}

/** No id that the page makes has a colon, so it cannot collide with one of these. */
function postId(key: string): string {
  return `post:${key}`;
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const reason = inUse ? 'it is in use, perhaps by another Threadlane' : messageOf(error);
    throw new Error(`The dashboard cannot listen on port ${port}: ${reason}. Set web.port to a free port.`);
  }
}

/** Reports a failure of the store as `unavailable`, which the outbox retries. Every write is safe to repeat. */
function retryable<T>(operation: Promise<T>): Promise<T> {
  return operation.catch((error: unknown) => {
    throw new ChatError('unavailable', `The dashboard cannot use its records: ${messageOf(error)}`);
  });
}

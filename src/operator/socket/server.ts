import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import type { Log } from '../../ports/log.ts';
import type { TerminalApi } from '../../ports/operator.ts';
import { messageOf } from '../../util/strings.ts';
import { Call, messagesFrom, send, socketPath } from './wire.ts';

/** The system silently truncates a longer socket path, so such a socket goes in /tmp behind a link. */
const PATH_BYTES = 100;

export interface SocketServer {
  callers(): number;
  /** Takes no more callers. */
  refuse(): void;
  close(): Promise<void>;
}

/** Call this with the data folder locked, since it removes any socket that is already there. */
export async function serveSocket(api: TerminalApi, dataDir: string, log: Log): Promise<SocketServer> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}).once('close', () => sockets.delete(socket)));
    void serveCall(api, socket);
  });

  const path = socketPath(dataDir);
  await mkdir(dirname(path), { recursive: true });
  await chmod(dirname(path), 0o700);
  await rm(path, { force: true });
  const shortFolder = Buffer.byteLength(path) > PATH_BYTES ? await mkdtemp('/tmp/threadlane-') : undefined;
  await once(server.listen(shortFolder ? join(shortFolder, basename(path)) : path), 'listening');
  if (shortFolder) await symlink(join(shortFolder, basename(path)), path);
  server.on('error', (error) => log.warn({ error: error.message }, 'could not accept a terminal'));

  const closed = (socket: Socket): Promise<unknown> => new Promise((resolve) => socket.once('close', resolve));
  return {
    callers: () => sockets.size,
    refuse: () => void server.close(),
    async close() {
      await Promise.all([...sockets].map((socket) => closed(socket.end())));
      if (shortFolder) await rm(shortFolder, { recursive: true, force: true });
    },
  };
}

/** A caller that hangs up has not cancelled: its tasks go on, and `history` finds them. */
async function serveCall(api: TerminalApi, socket: Socket): Promise<void> {
  const cancel = new AbortController();
  const replyWith = (work: Promise<unknown>): void =>
    void work
      .then(
        (result) => send(socket, { result }),
        (error) => send(socket, { error: messageOf(error) }),
      )
      .then(() => socket.end());
  send(socket, { ready: true });
  for await (const message of messagesFrom(socket)) {
    const { data } = Call.safeParse(message);
    if (!data) replyWith(Promise.reject(new Error('The running bot is another version. Restart it.')));
    else if (data.call === 'cancel') cancel.abort();
    else if (data.call === 'status') replyWith(api.status());
    else if (data.call === 'reload') replyWith(api.reload());
    else if (data.call === 'gc') replyWith(api.gc(data));
    else {
      // Skip boards while the socket is full: a suspended terminal reads nothing, and only the newest board matters.
      replyWith(
        api.ask(data.question, (board) => socket.writableNeedDrain || send(socket, { scene: board }), cancel.signal),
      );
    }
  }
}

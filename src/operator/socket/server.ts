import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Log } from '../../ports/log.ts';
import type { OperatorApi } from '../../ports/operator.ts';
import { messageOf } from '../../util/strings.ts';
import { Call, messagesFrom, send, socketFolder, socketPath } from './wire.ts';

/** The system cuts a longer socket path short without a word. */
const PATH_BYTES = 100;

export interface SocketServer {
  callers(): number;
  /** Takes no more callers. */
  refuse(): void;
  close(): Promise<void>;
}

/** Call it with the data folder locked: a socket that is there already is then a dead one. */
export async function serveSocket(desk: OperatorApi, dataDir: string, log: Log): Promise<SocketServer> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}).once('close', () => sockets.delete(socket)));
    void attend(desk, socket);
  });

  const path = socketPath(dataDir);
  await mkdir(socketFolder(dataDir), { recursive: true });
  await chmod(socketFolder(dataDir), 0o700);
  await rm(path, { force: true });
  const elsewhere = Buffer.byteLength(path) > PATH_BYTES ? await mkdtemp('/tmp/threadlane-') : undefined;
  await once(server.listen(elsewhere ? join(elsewhere, 'desk.sock') : path), 'listening');
  if (elsewhere) await symlink(join(elsewhere, 'desk.sock'), path);
  server.on('error', (error) => log.warn({ error: error.message }, 'could not accept a terminal'));

  const closed = (socket: Socket): Promise<unknown> => new Promise((resolve) => socket.once('close', resolve));
  return {
    callers: () => sockets.size,
    refuse: () => void server.close(),
    async close() {
      await Promise.all([...sockets].map((socket) => closed(socket.end())));
      if (elsewhere) await rm(elsewhere, { recursive: true, force: true });
    },
  };
}

/** A caller that hangs up has not cancelled: its tasks go on, and `history` finds them. */
async function attend(desk: OperatorApi, socket: Socket): Promise<void> {
  const cancel = new AbortController();
  const conclude = (work: Promise<unknown>): void =>
    void work
      .then(
        (result) => send(socket, { result }),
        (error) => send(socket, { error: messageOf(error) }),
      )
      .then(() => socket.end());
  send(socket, { ready: true });
  for await (const message of messagesFrom(socket)) {
    const { data } = Call.safeParse(message);
    if (!data) conclude(Promise.reject(new Error('The running bot is another version. Restart it.')));
    else if (data.call === 'cancel') cancel.abort();
    else if (data.call === 'status') conclude(desk.status());
    else if (data.call === 'gc') conclude(desk.gc(data));
    else {
      // A terminal that is suspended reads nothing, and only the newest board matters.
      conclude(desk.ask(data.question, (scene) => socket.writableNeedDrain || send(socket, { scene }), cancel.signal));
    }
  }
}

import { readlink, stat } from 'node:fs/promises';
import { createConnection } from 'node:net';
import type { GarbageReport } from '../../ports/gc.ts';
import type { LiveBoard, OperatorReply, Reloaded, Status, TerminalApi } from '../../ports/operator.ts';
import { type Call, messagesFrom, type Reply, send, socketPath } from './wire.ts';

/** Connects to the bot that owns this data folder, for one call. Resolves with `undefined` if none is listening. */
export async function connectSocket(dataDir: string): Promise<TerminalApi | undefined> {
  const path = await readlink(socketPath(dataDir)).catch(() => socketPath(dataDir));
  // A link that outlived its bot may lead to someone else's socket by now.
  if ((await stat(path).catch(() => undefined))?.uid !== process.getuid?.()) return undefined;
  const socket = createConnection(path).on('error', () => {});
  const replies = messagesFrom(socket) as AsyncGenerator<Reply>;
  if ((await replies.next()).done) return undefined;

  async function resultOf(call: Call, onBoard?: (board: LiveBoard) => void, cancel?: AbortSignal): Promise<unknown> {
    send(socket, call);
    if (cancel?.aborted) send(socket, { call: 'cancel' });
    cancel?.addEventListener('abort', () => send(socket, { call: 'cancel' }));
    for await (const reply of replies) {
      if ('scene' in reply) onBoard?.(reply.scene);
      if ('error' in reply) throw new Error(reply.error);
      if ('result' in reply) return reply.result;
    }
    throw new Error('The bot stopped before it had answered. `threadlane run history` shows what became of its tasks.');
  }

  return {
    ask({ post, ...question }, onBoard, cancel) {
      const call: Call = post ? { call: 'post', question: { ...question, post } } : { call: 'ask', question };
      return resultOf(call, onBoard, cancel) as Promise<OperatorReply>;
    },
    reload: () => resultOf({ call: 'reload' }) as Promise<Reloaded>,
    gc: ({ dryRun }) => resultOf({ call: 'gc', dryRun }) as Promise<GarbageReport>,
    status: () => resultOf({ call: 'status' }) as Promise<Status>,
  };
}

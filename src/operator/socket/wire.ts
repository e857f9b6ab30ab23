import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import type { LiveBoard } from '../../ports/operator.ts';

// The socket carries one call for each connection, as lines of JSON. A terminal and a running bot may be of different
// versions, so the socket's name and the fields below stay as they were released.

export const Call = z.discriminatedUnion('call', [
  z.object({ call: z.literal('ask'), question: z.object({ thread: z.string(), text: z.string() }) }),
  // A call of its own, because an earlier bot would take it for an `ask` and post nothing.
  z.object({ call: z.literal('post'), question: z.object({ thread: z.string(), text: z.string(), post: z.string() }) }),
  z.object({ call: z.literal('reload') }),
  z.object({ call: z.literal('cancel') }),
  z.object({ call: z.literal('status') }),
  z.object({ call: z.literal('gc'), dryRun: z.boolean() }),
]);
export type Call = z.infer<typeof Call>;

/** `ready` comes first. If a caller has not seen it, nothing that the caller sent has been acted on. */
export type Reply = { ready: true } | { scene: LiveBoard } | { result: unknown } | { error: string };

/** Only the owner may enter the socket's folder, which is the only access control. */
/** The name is fixed, so that a terminal of one release finds the running bot of another. */
export function socketPath(dataDir: string): string {
  return join(dataDir, 'run', 'desk.sock');
}

export function send(socket: Socket, message: Call | Reply): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Ends when the socket does, whether or not it does so cleanly. */
export async function* messagesFrom(socket: Socket): AsyncGenerator<unknown> {
  const lines = createInterface({ input: socket });
  socket.once('close', () => lines.close());
  try {
    for await (const line of lines) yield JSON.parse(line);
  } catch {
    socket.destroy();
  }
}

import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { decode, encode } from './frames.ts';
import { APP_ID, TENANT } from './tenant.ts';

const ACK_DEADLINE_MS = 3000;
const RETRIES = 4;
const RETRY_PAUSE_MS = 100;
/** Small, so that a long message has to be put together from parts. */
const PART_BYTES = 4096;

export interface ClickAnswer {
  toast?: { type: string; content: string };
  card?: object;
}

interface Ack {
  code: number;
  data?: string;
}

/** The server's side of the long connection. */
export interface Sockets {
  clientConfig: object;
  connected(): Promise<void>;
  /** Resolves once acknowledged. An event that is not, or that fails, is sent again, sooner than Feishu would. */
  deliver(event: object, type?: string): Promise<void>;
  /** Resolves with the app's answer. A click is sent only once. */
  interact(event: object): Promise<ClickAnswer>;
  count(): number;
  drop(): void;
  /** Leaves the sockets open, but they carry nothing more and answer no ping. */
  silence(): void;
}

export function createSockets(server: Server, pingSeconds: number): Sockets {
  const listener = new WebSocketServer({ server });
  const live = new Set<WebSocket>();
  const news = new EventEmitter().setMaxListeners(0);
  const clientConfig = { PingInterval: pingSeconds, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };

  listener.on('connection', (socket: WebSocket) => {
    socket.on('message', (data: Buffer) => {
      const { method, headers, payload } = decode(data);
      if (!live.has(socket)) return;
      if (method === 1) news.emit(headers.message_id ?? '', JSON.parse(String(payload)));
      else
        socket.send(encode({ method, headers: { type: 'pong' }, payload: Buffer.from(JSON.stringify(clientConfig)) }));
    });
    socket.on('close', () => live.delete(socket));
    socket.on('error', () => live.delete(socket));
    // The SDK listens only from just after its socket has opened, and pings at that moment.
    socket.once('message', () => news.emit('connected'));
    socket.prependOnceListener('message', () => live.add(socket));
  });

  async function connected(): Promise<void> {
    while (live.size === 0) await once(news, 'connected');
  }

  /** Each event goes to only one socket. */
  async function send(event_type: string, event: object): Promise<Ack> {
    const id = randomUUID();
    const header = { event_id: id, event_type, create_time: String(Date.now()), app_id: APP_ID, tenant_key: TENANT };
    const whole = Buffer.from(JSON.stringify({ schema: '2.0', header, event }));
    const sum = Math.ceil(whole.length / PART_BYTES);
    for (let seq = 0; seq < sum; seq++) {
      const headers = { type: 'event', message_id: id, sum: String(sum), seq: String(seq), trace_id: id };
      const payload = whole.subarray(seq * PART_BYTES, (seq + 1) * PART_BYTES);
      [...live].at(-1)?.send(encode({ method: 1, headers, payload }));
    }
    const [ack] = await once(news, id);
    return ack;
  }

  return {
    clientConfig,
    connected,
    async deliver(event, type = 'im.message.receive_v1') {
      for (let retries = 0; retries <= RETRIES; retries++) {
        await connected();
        const late = sleep(ACK_DEADLINE_MS, undefined, { ref: false });
        const ack = await Promise.race([send(type, event), late]);
        if (ack?.code === 200) return;
        await sleep(RETRY_PAUSE_MS * 2 ** retries);
      }
      throw new Error('The app never took the event');
    },
    async interact(event) {
      await connected();
      const { code, data } = await send('card.action.trigger', event);
      if (code !== 200) throw new Error(`The app answered a click with ${code}`);
      return data ? JSON.parse(Buffer.from(data, 'base64').toString()) : {};
    },
    count: () => listener.clients.size,
    drop() {
      live.clear();
      for (const socket of listener.clients) socket.terminate();
    },
    silence: () => live.clear(),
  };
}

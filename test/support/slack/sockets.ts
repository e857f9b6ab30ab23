import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { APP, BOT_USER, TEAM } from './workspace.ts';

const ACK_DEADLINE_MS = 3000;
const RETRIES = 3;

/** The server's side of Socket Mode. */
export interface Sockets {
  connected(): Promise<void>;
  /** Resolves once acknowledged. An event that is not is sent again, sooner than Slack would. */
  deliver(event: object, eventId?: string): Promise<void>;
  /** Resolves once acknowledged. A click is sent only once. */
  interact(payload: object): Promise<void>;
  /** Tells the app of its own doing, if it is listening. */
  echo(event: object): void;
  drop(): void;
  /** Leaves the sockets open, but they carry nothing more, and answer neither a ping nor a request to close. */
  silence(): void;
  /** Asks the app to move to a new socket, as Slack does every few hours. The old one works until the new one is open. */
  refresh(): void;
  /** How many connections are open, silent ones included. */
  count(): number;
}

export function createSockets(server: Server): Sockets {
  const listener = new WebSocketServer({ server, autoPong: false });
  const live = new Set<WebSocket>();
  const wires = new WeakMap<WebSocket, Socket>();
  const news = new EventEmitter().setMaxListeners(0);
  const attempts = new Map<string, number>();

  listener.on('connection', (socket: WebSocket, request: IncomingMessage) => {
    wires.set(socket, request.socket);
    socket.on('ping', (data: Buffer) => live.has(socket) && socket.pong(data));
    socket.on('message', (data: Buffer) => news.emit(JSON.parse(String(data)).envelope_id));
    socket.on('close', () => live.delete(socket));
    socket.on('error', () => live.delete(socket));
    live.add(socket);
    socket.send(JSON.stringify({ type: 'hello', num_connections: live.size, connection_info: { app_id: APP } }));
    news.emit('connected');
  });

  async function connected(): Promise<void> {
    while (live.size === 0) await once(news, 'connected');
  }

  /** Each envelope goes to only one socket. */
  function send(envelope: object): Promise<unknown> {
    const id = randomUUID();
    [...live].at(-1)?.send(JSON.stringify({ envelope_id: id, accepts_response_payload: false, ...envelope }));
    return once(news, id);
  }

  function sendEvent(event: object, eventId: string): Promise<unknown> {
    const attempt = attempts.get(eventId) ?? 0;
    attempts.set(eventId, attempt + 1);
    const payload = {
      type: 'event_callback',
      team_id: TEAM,
      api_app_id: APP,
      event_id: eventId,
      event_time: Math.floor(Date.now() / 1000),
      is_ext_shared_channel: false,
      authorizations: [{ team_id: TEAM, user_id: BOT_USER, is_bot: true, is_enterprise_install: false }],
      event,
    };
    return send({ type: 'events_api', retry_attempt: attempt, retry_reason: attempt ? 'timeout' : '', payload });
  }

  return {
    connected,
    async deliver(event, eventId = randomUUID()) {
      const acks: Promise<unknown>[] = [];
      while (acks.length <= RETRIES) {
        await connected();
        acks.push(sendEvent(event, eventId));
        if (await Promise.race([...acks, sleep(ACK_DEADLINE_MS, false, { ref: false })])) return;
      }
      await Promise.race(acks);
    },
    async interact(payload) {
      await connected();
      await send({ type: 'interactive', payload });
    },
    echo: (event) => void sendEvent(event, randomUUID()),
    drop() {
      live.clear();
      for (const socket of listener.clients) socket.terminate();
    },
    silence() {
      for (const socket of live) wires.get(socket)?.removeAllListeners('data').resume();
      live.clear();
    },
    count: () => listener.clients.size,
    refresh() {
      for (const socket of live) {
        socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
        news.once('connected', () => {
          live.delete(socket);
          socket.close();
        });
      }
    },
  };
}

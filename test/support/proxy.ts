import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';

export interface Passage {
  /** `CONNECT` for a tunnel, of which a proxy sees only the host. */
  method: string;
  /** With its port. */
  host: string;
  path?: string;
  /** The `Proxy-Authorization` header. */
  authorization?: string;
  refused: boolean;
}

export interface HttpProxy {
  url: string;
  /** All that it was asked for, oldest first. */
  seen: Passage[];
  /** What clients have sent through it, tunnels included, as Latin-1. TLS makes it unreadable. */
  carried(): string;
  /** Answers all that comes with this status. Without one, it forwards again. */
  refuse(status?: number): void;
  /** Cuts every open connection. */
  drop(): void;
  close(): Promise<void>;
}

const LOOPBACK = '127.0.0.1';

/** An HTTP proxy that forwards only to loopback. Any other host is recorded and refused, without being looked up. */
export async function startProxy(): Promise<HttpProxy> {
  const seen: Passage[] = [];
  const sockets = new Set<Socket>();
  let carried = '';
  let refusal: number | undefined;

  /** The port to forward to, or the status to refuse with. */
  function admit({ method = '', url = '', headers }: IncomingMessage): {
    port: number;
    path?: string;
    status?: number;
  } {
    const target = URL.parse(method === 'CONNECT' ? `http://${url}` : url);
    const port = Number(target?.port || 80);
    const path = method === 'CONNECT' || !target ? undefined : target.pathname + target.search;
    const status = refusal ?? ([LOOPBACK, 'localhost'].includes(target?.hostname ?? '') ? undefined : 403);
    const authorization = headers['proxy-authorization'];
    seen.push({ method, host: `${target?.hostname}:${port}`, path, authorization, refused: status !== undefined });
    return { port, path, status };
  }

  function record(chunk: Buffer | string): void {
    carried += chunk.toString('latin1');
  }

  /** Forwards the bytes of a tunnel, or of a WebSocket that a client asks for without one. */
  function splice(incoming: IncomingMessage, client: Duplex, head: Buffer): void {
    const { port, path, status } = admit(incoming);
    if (status) return void client.end(`HTTP/1.1 ${status} Refused\r\ncontent-length: 0\r\n\r\n`);
    const upstream = connect(port, LOOPBACK, () => {
      if (path) {
        const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
        const opening = `${incoming.method} ${path} HTTP/1.1\r\n${headers.join('')}\r\n`;
        record(opening);
        upstream.write(opening);
      } else client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      record(head);
      upstream.write(head);
      client.on('data', record).pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('close', () => upstream.destroy());
  }

  const server = createServer((incoming, response) => {
    const { port, path, status } = admit(incoming);
    if (status) return void response.writeHead(status).end();
    const { method, headers } = incoming;
    record(`${method} ${path} HTTP/1.1\r\n`);
    const onward = request({ host: LOOPBACK, port, path, method, headers, agent: false }, (answer) => {
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.on('data', record).pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', splice).on('upgrade', splice);
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, LOOPBACK), 'listening');

  function drop(): void {
    for (const socket of sockets) socket.destroy();
  }

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    seen,
    carried: () => carried,
    refuse(status) {
      refusal = status;
    },
    drop,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      drop();
      await closed;
    },
  };
}

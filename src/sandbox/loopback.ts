// On Linux a sandbox has a loopback of its own, and its only way out is the library's proxy. These lines of bash run
// inside it before the command, and carry single ports across.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { shellWord } from '../util/format.ts';

/** Where the library's proxy listens inside the sandbox. */
const PROXY_PORT = 3128;
const PATIENCE_SECONDS = 60;

/** A socat address that reaches `host` through the proxy, whose password is in its variable. */
const through = (host: string): string => `"PROXY:127.0.0.1:${host},proxyport=${PROXY_PORT},proxyauth=srt:$password"`;

/** Makes these ports of the host answer on the sandbox's loopback, and waits until they and the proxy do. */
export function bringIn(socat: string, hosts: ReadonlyMap<number, string>): string[] {
  // The library starts its proxy's listener in the background, and a quick command could overtake it.
  const awaitPort = (port: number): string =>
    `until { : <>/dev/tcp/127.0.0.1/${port}; } 2>/dev/null; do ((SECONDS < ${PATIENCE_SECONDS})) || ` +
    `{ echo 'nothing listens on port ${port}' >&2; exit 1; }; sleep 0.002; done`;
  const listen = ([port, host]: [number, string]): string =>
    `(${shellWord(socat)} TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr,nodelay ${through(host)} &>/dev/null &)`;
  return [
    `password=\${HTTP_PROXY%@*}; password=\${password##*:}`,
    awaitPort(PROXY_PORT),
    ...[...hosts].map(listen),
    ...[...hosts.keys()].map(awaitPort),
  ];
}

/** A port of the sandbox that answers on the host. */
export interface Outlet {
  /** What the sandbox has to be allowed to reach. */
  host: string;
  line: string;
  close(): void;
}

/** Nothing can connect into a sandbox. So it holds one connection out, and makes another for each line it reads there. */
export async function bringOut(socat: string, port: number): Promise<Outlet> {
  const [waiting, open] = [[] as Socket[], new Set<Socket>()];
  let bell: Socket | undefined;
  const listen = async (at: number, onSocket: (socket: Socket) => void): Promise<Server> => {
    const server = createServer((socket) => {
      open.add(socket.on('error', () => {}).on('close', () => open.delete(socket)));
      onSocket(socket);
    });
    await once(server.listen(at, '127.0.0.1'), 'listening');
    return server;
  };
  const front = await listen(port, (caller) => {
    waiting.push(caller);
    bell?.write('\n');
  });
  const back = await listen(0, (socket) => {
    const caller = bell && waiting.shift();
    if (caller) pipeline(caller, socket, caller, () => {});
    else if (bell) socket.destroy();
    else {
      bell = socket;
      bell.write('\n'.repeat(waiting.length));
    }
  });
  const host = `127.0.0.1:${(back.address() as AddressInfo).port}`;
  const dial = `${shellWord(socat)} ${through(host)}`;
  return {
    host,
    line: `({ ${shellWord(socat)} -u ${through(host)} - | while read -r; do ${dial} TCP4:127.0.0.1:${port} & done; } &>/dev/null &)`,
    close() {
      for (const server of [front, back]) server.close();
      for (const socket of open) socket.destroy();
    },
  };
}

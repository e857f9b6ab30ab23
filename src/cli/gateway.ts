import { openExchange } from '../../adapters/chat/relay/exchange.ts';
import { type Connection, loadPlatforms } from '../app/adapters.ts';
import { createLog, logFaults } from '../app/log.ts';
import { aborted, Interrupts } from '../app/signals.ts';
import { openGateway } from '../gateway/gateway.ts';
import { wrongKey } from '../settings/check.ts';
import { pause } from '../util/timers.ts';
import { type ConfigOption, requireConfig } from './config.ts';

const STOP_MS = 3000;

export async function gateway(options: ConfigOption): Promise<number> {
  const config = requireConfig(options);
  const { file, relay, slack, feishu } = config;
  if (!relay) throw wrongKey(file, ['relay', 'url'], 'missing; expected the redis:// URL that the hosts use too');
  if (!slack && !feishu) throw wrongKey(file, ['slack'], 'missing; a gateway needs slack or feishu');
  const log = createLog(config, 'info');
  const [stop, lost] = [new Interrupts().signal, new AbortController()];
  const open = async (): Promise<{ connections: Connection[]; close(): Promise<void> }> => {
    const exchange = await openExchange(relay.url, log);
    const connections = await loadPlatforms(config, { collections: exchange.collections, log });
    const chats = connections.map(({ chat }) => chat);
    return {
      connections,
      ...(await openGateway({ config, chats, exchange, log, onLost: (error) => lost.abort(error) })),
    };
  };
  const opened = await Promise.race([open(), aborted(stop)]);
  if (!opened) return 0;
  const { connections, close } = opened;
  logFaults(log);
  for (const { greeting } of connections) console.log(greeting());
  console.log('The gateway is ready. Ctrl-C stops it.');
  await aborted(AbortSignal.any([stop, lost.signal]));
  await Promise.race([close(), pause(STOP_MS)]);
  lost.signal.throwIfAborted();
  return 0;
}

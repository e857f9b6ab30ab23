import { createExchange } from '../../adapters/chat/relay/exchange.ts';
import { Queues } from '../../adapters/chat/relay/queues.ts';
import { openRedisRecords, RECORDS_PREFIX } from '../../adapters/chat/relay/records.ts';
import { unattendedWarnings } from '../bot/unattended/warnings.ts';
import type { Log } from '../ports/log.ts';
import { wrongKey } from '../settings/check.ts';
import { keyvCollections } from '../store/collections.ts';
import { openGateway, type RelayServer } from './gateway.ts';
import type { LiveConfig } from './live-config.ts';
import { loadPlatforms, PLATFORM_NAMES } from './platforms.ts';
import { connectPatiently, runService } from './service.ts';
import { aborted, Interrupts } from './signals.ts';

/** Runs a gateway until it is told to stop, or loses a platform for good. */
export async function serveGateway(live: LiveConfig, log: Log): Promise<void> {
  const config = live.settings();
  const { file, relay, platforms } = config;
  if (!relay) throw wrongKey(file, ['relay', 'url'], 'missing; expected the redis:// URL that the hosts use too');
  if (platforms.length === 0)
    throw wrongKey(file, PLATFORM_NAMES.slice(0, 1), `missing; a gateway needs ${PLATFORM_NAMES.join(' or ')}`);
  for (const warning of unattendedWarnings(config)) console.log(warning);
  const stop = new Interrupts().signal;
  const server = await Promise.race([connectPatiently(() => openRelayServer(relay.url, log), log), aborted(stop)]);
  if (!server) return;
  await runService(await openGateway(live, server, log), {
    loadConnections: () => loadPlatforms(config, { collections: server.collections, log }),
    onReady: async () => console.log('The gateway is ready. Ctrl-C stops it.'),
    stop,
    closeMs: 3000,
    log,
  });
}

export async function openRelayServer(url: string, log: Log): Promise<RelayServer> {
  // The queues connect first, because their error for a wrong address or password names the config key.
  const queues = await Queues.open(url, log);
  const exchange = createExchange(queues, log);
  const { newAdapter, attempt, close } = await openRedisRecords(queues.redis);
  const collections = keyvCollections(newAdapter, log, { useKeyPrefix: false, attempt });
  return {
    ...exchange,
    collections: (name, schema) => collections(RECORDS_PREFIX + name, schema),
    close: () => exchange.close().finally(close),
  };
}

import KeyvRedis, { createClient, type RedisClientType } from '@keyv/redis';
import { Redis } from 'ioredis';
import pRetry from 'p-retry';

/** A record's key in Redis is this, its collection's name, a colon and its own key. */
export const RECORDS_PREFIX = 'threadlane:records:';
const PAGE = 1000;

interface RedisRecords {
  newAdapter(): KeyvRedis<unknown>;
  /** Runs a read or a write. While the server is away it waits, as the queues do, instead of failing. */
  attempt<T>(operation: () => Promise<T>): Promise<T>;
  close(): void;
}

/** Connects @keyv/redis to the relay's server, and brings the gateway's records up to the present layout. */
export async function openRedisRecords(url: string): Promise<RedisRecords> {
  // ioredis, which the queues use, reads more from a URL than this client does. Its reading gives both the same database.
  const { host, port, family, tls, username, password, db } = new Redis(url, { lazyConnect: true }).options;
  const socket = tls ? { host, port, family, tls: true as const } : { host, port, family };
  const client: RedisClientType = createClient({ socket, username: username || undefined, password, database: db });
  // The queues log an outage already. Each adapter adds listeners of its own.
  client.on('error', () => {}).setMaxListeners(0);
  // To list one collection @keyv/redis scans the whole database, by default ten keys to a round trip.
  const scan = client.scan.bind(client);
  Object.assign(client, { scan: (cursor: string, options: object) => scan(cursor, { ...options, COUNT: PAGE }) });
  // The client would retry its first connection for ever, so the first error ends the start.
  await new Promise((resolve, reject) => client.once('error', reject).connect().then(resolve, reject));
  await migrateHashes(client);

  const closing = new AbortController();
  // The client holds new commands until it has reconnected, but fails those in flight, and those sent during LOADING.
  const shouldRetry = ({ error }: { error: Error }): boolean => !client.isReady || error.message.startsWith('LOADING');
  const retries = { retries: Number.POSITIVE_INFINITY, minTimeout: 100, factor: 1, shouldRetry };
  return {
    newAdapter: () => new KeyvRedis(client, { keyPrefixSeparator: ':', throwOnErrors: true }),
    attempt: (operation) => pRetry(operation, { ...retries, signal: closing.signal }),
    close() {
      closing.abort();
      client.destroy();
    },
  };
}

/**
 * Earlier versions kept each collection in one hash, with the same values. A hash is deleted only when all of it has been
 * copied, and nothing else writes until all are gone, so after a kill the next start simply copies again.
 */
async function migrateHashes(client: RedisClientType): Promise<void> {
  for await (const hashes of client.scanIterator({ MATCH: `${RECORDS_PREFIX}*`, TYPE: 'hash' })) {
    for (const hash of hashes) {
      for await (const page of client.hScanIterator(hash, { COUNT: PAGE })) {
        if (page.length > 0)
          await client.mSet(page.map(({ field, value }): [string, string] => [`${hash}:${field}`, value]));
      }
      await client.unlink(hash);
    }
  }
}

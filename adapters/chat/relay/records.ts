import KeyvRedis, { createClient, createCluster, type RedisClientType } from '@keyv/redis';
import type { Cluster, RedisOptions } from 'ioredis';
import pRetry from 'p-retry';
import { RECORDS_KEPT_MS } from '../../../src/ports/relay.ts';
import type { Connection } from './connect.ts';

/** A record's key in Redis is this, its collection's name, a colon and its own key. */
export const RECORDS_PREFIX = 'threadlane:records:';
const PAGE = 1000;
/** An error that the server has answered with begins with a code. Only these few codes pass by themselves. */
const LASTING_ERROR = /^(?!LOADING|CLUSTERDOWN|TRYAGAIN|MASTERDOWN)[A-Z]+ /;

interface RedisRecords {
  newAdapter(): KeyvRedis<unknown>;
  /** Runs a read or a write. While the server is away it waits, as the queues do, instead of failing. */
  attempt<T>(operation: () => Promise<T>): Promise<T>;
  close(): void;
}

type Client = KeyvRedis<unknown>['client'];

/** Each write renews its record, and the server prunes the rest. */
class ExpiringAdapter extends KeyvRedis<unknown> {
  override set(key: string, value: string): Promise<void> {
    return super.set(key, value, RECORDS_KEPT_MS);
  }
}

/**
 * Connects @keyv/redis to the server that the queues are on. Its client reads less from a URL than theirs, and does not
 * follow a cluster's failover, so it takes its addresses from their connection.
 */
export async function openRedisRecords(queues: Connection): Promise<RedisRecords> {
  const adapters: ExpiringAdapter[] = [];
  const closing = new AbortController();
  let client = await (queues.isCluster ? openCluster(queues as Cluster) : openServer(queues.options as RedisOptions));
  let reopening: Promise<void> | undefined;

  async function reopenCluster(): Promise<void> {
    const broken = client;
    client = await openCluster(queues as Cluster);
    for (const adapter of adapters) adapter.client = client;
    (closing.signal.aborted ? client : broken).destroy();
  }

  // The client holds new commands until it has reconnected, but fails those in flight, and those sent during LOADING.
  function attempt<T>(operation: () => Promise<T>): Promise<T> {
    let used = client;
    const run = (): Promise<T> => {
      used = client;
      return operation();
    };
    async function shouldRetry({ error }: { error: Error }): Promise<boolean> {
      if (LASTING_ERROR.test(error.message)) return false;
      if (!queues.isCluster || used !== client) return true;
      reopening ??= reopenCluster().finally(() => {
        reopening = undefined;
      });
      await reopening.catch(() => {});
      return true;
    }
    const forEver = { retries: Number.POSITIVE_INFINITY, minTimeout: 100, factor: 1 };
    return pRetry(run, { ...forEver, shouldRetry, signal: closing.signal });
  }

  return {
    newAdapter() {
      const adapter = new ExpiringAdapter(client, { keyPrefixSeparator: ':', throwOnErrors: true });
      adapters.push(adapter);
      return adapter;
    },
    attempt,
    close() {
      closing.abort();
      client.destroy();
    },
  };
}

async function openServer({ host, port, family, tls, username, password, db }: RedisOptions): Promise<Client> {
  const socket = tls ? { host, port, family, tls: true as const } : { host, port, family };
  const client: RedisClientType = createClient({ socket, username: username || undefined, password, database: db });
  // The queues log an outage already. Each adapter adds listeners of its own.
  client.on('error', () => {}).setMaxListeners(0);
  // The client would retry its first connection for ever, so the first error ends the start.
  await new Promise((resolve, reject) => client.once('error', reject).connect().then(resolve, reject));
  await migrateHashes(client);
  await startExpiry(client);
  return scanningInPages(client);
}

/** No earlier version could run on a cluster, so there is nothing to migrate. */
async function openCluster(queues: Cluster): Promise<Client> {
  const { tls, username, password } = queues.options.redisOptions ?? {};
  const socket = { reconnectStrategy: false as const, ...(tls && { tls: true as const }) };
  const cluster = createCluster({
    rootNodes: queues.nodes().map(({ options: { host, port } }) => ({ socket: { host, port } })),
    defaults: { socket, username: username || undefined, password },
    minimizeConnections: true,
  });
  cluster.on('error', () => {}).setMaxListeners(0);
  await cluster.connect();
  try {
    for (const master of cluster.masters) scanningInPages((await cluster.nodeClient(master)) as RedisClientType);
  } catch (error) {
    cluster.destroy();
    throw error;
  }
  return cluster as Client;
}

/** To list one collection @keyv/redis scans the whole database, by default ten keys to a round trip. */
function scanningInPages(client: RedisClientType): RedisClientType {
  const scan = client.scan.bind(client);
  return Object.assign(client, {
    scan: (cursor: string, options: object) => scan(cursor, { ...options, COUNT: PAGE }),
  });
}

/**
 * Earlier versions kept each collection in one hash, with the same values. A hash is deleted only when all of it has been
 * copied, and nothing else writes until all are gone, so after a kill the next start simply copies again.
 */
async function migrateHashes(client: RedisClientType): Promise<void> {
  for await (const hashes of client.scanIterator({ MATCH: `${RECORDS_PREFIX}*`, TYPE: 'hash', COUNT: PAGE })) {
    for (const hash of hashes) {
      for await (const page of client.hScanIterator(hash, { COUNT: PAGE })) {
        if (page.length > 0)
          await client.mSet(page.map(({ field, value }): [string, string] => [`${hash}:${field}`, value]));
      }
      await client.unlink(hash);
    }
  }
}

/** Earlier versions wrote records that never expire. Their time starts now. */
async function startExpiry(client: RedisClientType): Promise<void> {
  for await (const keys of client.scanIterator({ MATCH: `${RECORDS_PREFIX}*`, COUNT: PAGE })) {
    await Promise.all(keys.map(async (key) => (await client.pTTL(key)) === -1 && client.pExpire(key, RECORDS_KEPT_MS)));
  }
}

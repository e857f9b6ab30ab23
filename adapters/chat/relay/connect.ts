import { Cluster, Redis } from 'ioredis';
import { ChatError } from '../../../src/ports/chat.ts';
import { messageOf } from '../../../src/util/strings.ts';

export type Connection = Redis | Cluster;

/** A server that is starting, or a network that is not up yet. A wrong password or certificate is not among them. */
const TRANSIENT = /\b(?:ECONN\w+|E\w+UNREACH|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|LOADING|CLUSTERDOWN|Connection is closed)/;

/** Connects to the server, or to all of its cluster if it is a node of one. While it is away later, commands wait for it. */
export async function connect(url: string): Promise<Connection> {
  try {
    const node = await opened(new Redis(url, { maxRetriesPerRequest: null, lazyConnect: true }));
    // A user who may not ask is taken to be on a single server.
    const state = await node.cluster('INFO').catch(() => undefined);
    if (state === undefined) return node;
    node.disconnect();
    if (!state.includes('cluster_state:ok')) throw new Error('CLUSTERDOWN The cluster is down');
    const { host, port, family, tls, username, password } = node.options;
    const redisOptions = { family, tls, username, password, maxRetriesPerRequest: null };
    // A command for a node that has failed is tried again until a replica has taken over.
    const failover = { maxRedirections: Number.MAX_SAFE_INTEGER, slotsRefreshInterval: 5000 };
    return await opened(new Cluster([{ host, port }], { redisOptions, lazyConnect: true, ...failover }));
  } catch (error) {
    const why = messageOf(error) || String((error as NodeJS.ErrnoException).code);
    const message = `Cannot reach the relay at ${new URL(url).host}: ${why}. Check relay.url.`;
    throw new ChatError(TRANSIENT.test(why) ? 'unavailable' : 'unauthorised', message);
  }
}

async function opened<T extends Connection>(redis: T): Promise<T> {
  try {
    await new Promise((resolve, reject) => {
      redis.once('error', reject);
      redis.connect().then(resolve, reject);
    });
    return redis;
  } catch (error) {
    redis.on('error', () => {});
    redis.disconnect();
    throw error;
  }
}

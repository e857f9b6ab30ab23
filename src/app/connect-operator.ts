import { connectSocket } from '../operator/socket/client.ts';
import type { OperatorApi } from '../ports/operator.ts';
import type { Config } from '../settings/config.ts';
import { pause } from '../util/timers.ts';
import type { Host } from './host.ts';
import { createLog } from './log.ts';

/** A bot that is starting or stopping has the data folder but does not answer. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 100;

/** The running bot's desk, so that its caps hold. If there is none, this process becomes the `host`, and must close it. */
export async function connectOperator(config: Config): Promise<{ desk: OperatorApi; host?: Host }> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(RETRY_MS)) {
    const desk = await connectSocket(config.dataDir);
    if (desk) return { desk };
    const { openHost } = await import('./host.ts');
    const host = await openHost({ config, log: createLog(config, 'error'), platforms: [], oneShot: true });
    if (host) return { desk: host.operator, host };
  }
  throw new Error(`Another Threadlane has ${config.dataDir}, but does not answer.`);
}

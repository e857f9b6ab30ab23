import { connectSocket } from '../operator/socket/client.ts';
import type { TerminalApi } from '../ports/operator.ts';
import type { Config } from '../settings/config.ts';
import { pause } from '../util/timers.ts';
import type { Host } from './host.ts';
import { createLog } from './log.ts';

/** A bot that is starting or stopping has the data folder but does not answer. */
const TIMEOUT_MS = 60_000;
const RETRY_MS = 100;

/** Connects to the running bot, so that its limits hold. With none running, this opens a `host`, which the caller closes. */
export async function connectOperator(config: Config): Promise<{ operator: TerminalApi; host?: Host }> {
  for (const deadline = performance.now() + TIMEOUT_MS; performance.now() < deadline; await pause(RETRY_MS)) {
    const operator = await connectSocket(config.dataDir);
    if (operator) return { operator };
    const { openHost } = await import('./host.ts');
    const host = await openHost({ config, log: createLog(config, 'error'), platforms: [], oneShot: true });
    if (host) return { operator: host.operator, host };
  }
  throw new Error(`Another Threadlane has ${config.dataDir}, but does not answer.`);
}

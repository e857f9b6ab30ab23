import { connectSocket } from '../../operator/socket/client.ts';
import { pause, unlessAborted, withDeadline } from '../../util/timers.ts';
import { POLL_MS, type ServiceManager, whyStopped } from './manager.ts';

/** Well over what a start takes that has to retry its connection and look for missed messages. */
const ANSWER_SECONDS = 90;

/** A bot opens its socket once its platforms are connected, so an answer there means that it takes requests. */
export function waitForAnswer(manager: ServiceManager, dataDir: string): Promise<void> {
  const late = new Error(`The bot did not answer within ${ANSWER_SECONDS} seconds.`);
  return withDeadline({ ms: ANSWER_SECONDS * 1000, late }, async (signal) => {
    const ask = async () => (await connectSocket(dataDir))?.status();
    for (
      ;
      !(await unlessAborted(
        ask().catch(() => undefined),
        signal,
      ));
      await pause(POLL_MS)
    ) {
      const { isRunning, lastExit } = await manager.state();
      if (!isRunning && lastExit !== undefined)
        throw new Error(`The bot stopped as it started${whyStopped(lastExit)}.`);
    }
  });
}

import { setTimeout as sleep } from 'node:timers/promises';
import { connectSocket } from '../../../src/operator/socket/client.ts';
import { auditThreads } from '../audit/verdict.ts';
import { processesNaming } from '../world/processes.ts';
import type { Cast } from './cast.ts';
import { until } from './until.ts';

/** Longer than the bot's longest back-off, and than its wait for a minute's edits to be free again. */
const PATIENCE_MS = 70_000;

/** Gives the bot one life in which to finish everything, and one more in which it must do nothing. */
export async function calmDown(cast: Cast): Promise<void> {
  const { world, timetable, operator, lives } = cast;
  // The last life's last post may still be on its way into the stand-in.
  await sleep(200);
  timetable.close();
  operator.write();
  const calm = await lives.start();
  world.stage.open('end');
  const hasSettled = await settle(cast);
  await lives.stop(calm);
  // Anything that was wrongly left on record would now be run or posted again.
  const last = await lives.start();
  await sleep(1000);
  if (hasSettled) await settle(cast);
  await lives.stop(last);
  // A probe for a version, or a git command of a killed bot, ends by itself.
  await until(() => processesNaming(world.bot.env.HOME, 'environ').length === 0, PATIENCE_MS);
}

/** Waits until nothing is open, for as long as there is progress. */
async function settle(cast: Cast): Promise<boolean> {
  for (let [least, since] = [Number.POSITIVE_INFINITY, Date.now()]; Date.now() - since < PATIENCE_MS; ) {
    cast.people.approve(cast.people.threads);
    await sleep(500);
    // A branch may be deleted while it is read.
    const open = await countOpen(cast).catch(() => Number.POSITIVE_INFINITY);
    if (open === 0) return true;
    if (open < least) [least, since] = [open, Date.now()];
  }
  return false;
}

/** The bot's own word is taken only as a reason to wait: a click may have started a task that no board shows yet. */
async function countOpen(cast: Cast): Promise<number> {
  const { people, world } = cast;
  const unanswered = people.unacknowledged.size + people.clicksUnderWay;
  const status = await (await connectSocket(world.bot.config.dataDir))?.status();
  return unanswered + (status ? status.running.length + status.queued.length : 0) + (await auditThreads(cast)).length;
}

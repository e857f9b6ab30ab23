import { once } from 'node:events';
import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { AIMS } from './aims.ts';
import type { Cast } from './cast.ts';
import { ERRANDS } from './errands.ts';
import { READY } from './lives.ts';
import { Tally } from './tally.ts';
import type { Weather } from './weather.ts';

type Early = 'start-up' | 'recovery';
type Target = Early | keyof typeof AIMS;

/** A start is far cheaper than a task, so the aims that need no task of their own come most often. */
const DECK: Target[] = [
  ...(Object.keys(AIMS) as Target[]),
  ...Array<Target>(5).fill('amid the traffic'),
  ...Array<Target>(2).fill('with a request sent and not acknowledged'),
  ...Array<Target>(2).fill('with the checkout half written'),
  ...Array<Target>(6).fill('start-up'),
  ...Array<Target>(11).fill('recovery'),
];
/** Even the shortest run begins with these, so that it has something to show. */
const OPENING: Target[] = ['with a harness at work', 'recovery'];
const KILLS_PER_STOP = 25;
const ERRANDS_PER_STOP = 3;
const MOST_TRIES = 3;
const STEP_MS = 60;

/** Starts the bot again and again, and ends each of its lives. */
export async function rage(cast: Cast, weathers: readonly Weather[], kills: number): Promise<void> {
  const { world, lives, dice, user, operator, timetable, traffic } = cast;
  const [target, errand] = [dice.deck(DECK), dice.deck(Object.values(ERRANDS))];
  const [next, tries] = [[...OPENING], new Tally()];
  const stopTyping = user.keepTyping(world.shop);

  async function bustle(steps: number): Promise<void> {
    for (let step = 0; step < steps; step++) {
      await traffic.step();
      dice.pick(weathers).strike();
      await sleep(dice.below(2 * STEP_MS));
    }
  }

  async function liveToAStop(resumes: boolean): Promise<void> {
    const program = await lives.start();
    operator.resumeAfterRestart = resumes;
    // A fault that is left over from the last life would only hold the errands up.
    for (const weather of weathers) weather.clear();
    const schedules = await operator.reload();
    await Promise.all(Array.from({ length: ERRANDS_PER_STOP }, () => errand()(cast)));
    await bustle(6);
    await lives.stop(program);
    timetable.confirm(schedules ?? []);
  }

  async function killAt(phase: keyof typeof AIMS): Promise<void> {
    const program = await lives.start();
    await bustle(dice.below(3));
    lives.tally(phase, await AIMS[phase](cast, () => lives.kill(program)));
    // A phase that has never been hit gets further tries, since its next turn may not come.
    tries.add(phase);
    if (lives.endings.of(`SIGKILL ${phase}`) === 0 && tries.of(phase) < MOST_TRIES) next.push(phase);
  }

  for (let kill = 0; kill < kills && lives.mishaps.length < 5; kill++) {
    if (kill % KILLS_PER_STOP === 0) await liveToAStop((kill / KILLS_PER_STOP) % 2 === 0);
    const aim = next.shift() ?? target();
    await (aim === 'start-up' || aim === 'recovery' ? killEarly(cast, aim) : killAt(aim));
    if ((kill + 1) % KILLS_PER_STOP === 0) console.log(`${kill + 1} of ${kills} kills`);
  }
  stopTyping();
  for (const weather of weathers) weather.clear();
}

/** Most of a start only loads code. Recovery begins when the store is opened. */
async function killEarly({ world: { bot }, lives, dice }: Cast, aim: Early): Promise<void> {
  const watcher = watch(bot.config.dataDir);
  let hasOpened = false;
  const opened = once(watcher, 'change').then(() => {
    hasOpened = true;
  });
  const program = bot.cli('start');
  if (aim === 'recovery') await Promise.race([opened, program.printed(READY).catch(() => {})]);
  await sleep(dice.below(Math.ceil(aim === 'recovery' ? lives.startMs / 5 : lives.startMs)));
  watcher.close();
  await lives.kill(program, hasOpened);
}

import { readdirSync } from 'node:fs';
import type { Cast } from '../storm/cast.ts';
import { rowsIn } from '../world/boards.ts';
import { processesNaming } from '../world/processes.ts';
import type { Run } from '../world/stage.ts';
import type { Check, Finding } from './checks.ts';
import { deliveries } from './deliveries.ts';
import { fixing, resuming } from './going-on.ts';
import { integrations } from './integrations.ts';
import { notices } from './notices.ts';
import { requests } from './requests.ts';
import { steering } from './steering.ts';
import { workers } from './workers.ts';

/** All that is wrong once the bot has stopped. It is judged from outside, and never by the store. */
export async function audit(cast: Cast): Promise<Finding[]> {
  const { world, people, lives, operator } = cast;
  const all = (check: Check, details: Iterable<string>): Finding[] => [...details].map((detail) => [check, detail]);
  const made = people.threads.flatMap((thread) => thread.requests);
  const damage = world.checkouts.map((checkout) =>
    checkout.damage(made.filter((one) => one.checkout === checkout).flatMap((one) => [...one.effects.values()].flat())),
  );
  const complaints = [world.remote, ...world.checkouts.map(({ repo }) => repo)].map((repo) =>
    repo.git('fsck', '--full', '--strict', '--no-dangling').catch(String),
  );
  const [damaged, complained] = await Promise.all([Promise.all(damage), Promise.all(complaints)]);
  return [
    ...(await auditThreads(cast)),
    ...all('reloads not applied', operator.wrongAnswers),
    ...all('writes that left the sandbox', readdirSync(world.outside)),
    // Whatever the bot starts has the test's home in its PATH.
    ...all('processes left', new Set([...lives.survivors, ...processesNaming(world.bot.env.HOME, 'environ')])),
    ...all("files, index, HEAD or stash of the user's changed", damaged.flat()),
    ...all('complaints of git fsck', complained.join('\n').split('\n').filter(Boolean)),
    ...all('crashes, uncaught errors and unclean stops', lives.mishaps),
    ...all(
      'calls that a platform would refuse',
      world.platforms.flatMap(({ violations }) => violations),
    ),
  ];
}

/** The part of the audit that a running bot can still put right. */
export async function auditThreads(cast: Cast): Promise<Finding[]> {
  const { stage } = cast.world;
  const firings = [...schedules(cast)];
  const [runsOf, runsFor] = [runsBy('id', stage.runs()), runsBy('token', stage.runs())];
  const [steers, told] = [stage.steers(), stage.workers()];
  const inThreads = cast.people.threads.flatMap((thread) => {
    const evidence = { thread, rows: rowsIn(thread), runsOf, runsFor };
    return [
      ...[requests, resuming, fixing, integrations, notices].flatMap((judge) => [...judge(evidence)]),
      ...steering(evidence, steers),
      ...workers(evidence, told),
    ].map(([check, detail]): Finding => [check, detail, thread]);
  });
  return [...firings, ...inThreads, ...(await deliveries(cast.world, cast.people.threads))];
}

function* schedules({ timetable }: Cast): Generator<Finding> {
  const openings = timetable.openings();
  for (const schedule of timetable.all) {
    const { token } = schedule.request;
    const count = openings.filter((name) => name === token).length;
    if (count > 1 || (count === 0 && timetable.isOverdue(schedule)))
      yield ['schedules fired twice or not at all', `${token} has ${count} threads`];
  }
}

function runsBy(key: 'id' | 'token', runs: readonly Run[]): (value: string) => Run[] {
  const groups = new Map<string, Run[]>();
  for (const run of runs) groups.set(run[key], [...(groups.get(run[key]) ?? []), run]);
  return (value) => groups.get(value) ?? [];
}

import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { KILLS, SEED } from './settings.ts';
import { audit, FAULTS, type Finding } from './storm/audit.ts';
import { damage, makeCheckout } from './storm/checkout.ts';
import { Dice } from './storm/dice.ts';
import { startPlatforms } from './storm/platforms.ts';
import { processesNaming } from './storm/processes.ts';
import { neverHappened, outcomesOf } from './storm/proof.ts';
import { Storm } from './storm/storm.ts';
import { Tally, table } from './storm/tally.ts';
import { Traffic } from './storm/traffic.ts';
import { Weather } from './storm/weather.ts';

/** Longer than the bot's longest back-off, and than its wait for a minute's edits to be free again. */
const PATIENCE_MS = 70_000;

test(`${KILLS} kills under mixed traffic and platform faults, seed ${SEED}`, async () => {
  const { platforms, config } = await startPlatforms();
  const repo = await makeCheckout();
  const first = await repo.state();
  const limits = { concurrent: 6, requestsPerMinute: 10_000 };
  const bot = await prepareBot({ repo, harnesses: { owl: {} }, config: { ...config, limits, notifyAfter: 0 } });
  const [events, faults] = [new Tally(), new Tally()];
  const traffic = new Traffic(platforms, new Dice(SEED, 'traffic'), events);
  const weathers = platforms.map((platform) => new Weather(platform, new Dice(SEED, platform.name), faults));
  const storm = new Storm(bot, traffic, weathers, new Dice(SEED, 'storm'));
  const inspect = (): Finding[] => {
    const runs = bot.runs();
    return traffic.threads.flatMap((thread) => audit(thread, runs, repo));
  };

  await storm.rage(KILLS);
  const calm = await storm.start();
  bot.open('end');
  for (let [least, since] = [Number.POSITIVE_INFINITY, Date.now()]; Date.now() - since < PATIENCE_MS; ) {
    traffic.approve();
    await sleep(1000);
    const open = inspect().length + traffic.unacknowledged.size;
    if (open === 0) break;
    if (open < least) [least, since] = [open, Date.now()];
  }
  await storm.stop(calm);
  // One more life, in which anything that was wrongly left on record would be run or posted again.
  const last = await storm.start();
  await sleep(1500);
  await storm.stop(last);

  const findings = inspect();
  const effects = traffic.threads.flatMap(({ requests }) =>
    requests.flatMap((one) => [...one.effects.values()].flat()),
  );
  const fsck = await repo.git('fsck', '--full', '--strict', '--no-dangling').catch(String);
  const verdict: Record<string, string[]> = {
    ...Object.fromEntries(
      FAULTS.map((name) => [name, findings.filter(({ fault }) => fault === name).map(({ detail }) => detail)]),
    ),
    'processes left': [...new Set([...storm.survivors, ...processesNaming(bot.control)])],
    "files, index, HEAD or stash of the user's changed": damage(first, await repo.state(), effects),
    'complaints of git fsck': fsck.split('\n').filter(Boolean),
    'crashes, uncaught errors and unclean stops': storm.mishaps,
    'calls that a platform would refuse': platforms.flatMap(({ violations }) => violations),
  };
  const outcomes = outcomesOf(traffic.threads, bot.runs().length, storm.logs.join(''));
  const counts = Object.entries(verdict).map(([name, all]): [string, number] => [name, all.length]);
  const sections = { Endings: storm.endings, Traffic: events, Faults: faults, Outcomes: outcomes };
  const tables = Object.entries(sections).map(([title, tally]) => table(title, tally.rows()));
  console.log(['', ...tables, table('Must be 0', counts)].join('\n'));

  const failures = Object.entries(verdict).filter(([, all]) => all.length > 0);
  if (failures.length > 0) console.log(`The threads and the logs are in ${saveEvidence(findings, storm.logs)}`);
  expect(Object.fromEntries(failures)).toEqual({});
  expect(storm.endings.of('SIGKILL')).toBe(KILLS);
  expect(neverHappened(Object.values(sections), KILLS)).toEqual([]);
});

function saveEvidence(findings: readonly Finding[], logs: readonly string[]): string {
  const threads = findings.map(({ detail, thread: { platform, id } }) =>
    [`===== ${detail} (${platform.name} ${id})`, ...platform.replies(id).map(({ text }) => text)].join('\n-----\n'),
  );
  const file = join(mkdtempSync(join(tmpdir(), 'threadlane-chaos-')), 'evidence.txt');
  writeFileSync(file, [...threads, ...logs.map((log, life) => `===== life ${life}\n${log}`)].join('\n'));
  return file;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { startFleet } from '../real/support/fleet.ts';
import { startBot } from '../support/bot.ts';
import { firstReply, shell } from './support/bots.ts';
import { busyThreads } from './support/busy.ts';
import { cpuMs, median, residentMb, summary } from './support/measure.ts';

test('the delay that the relay adds', async () => {
  const setup = { harnesses: { quick: shell('echo Done.') } };
  const subjects = [await startBot(setup), await startFleet({ one: setup })];
  const times: number[][] = [[], []];
  for (let round = 0; round < 21; round++) {
    for (const [at, { slack, sees }] of subjects.entries()) {
      const { ms, thread } = await firstReply(slack, 'quick go');
      times[at]?.push(ms);
      await sees({ thread }, '✓ quick');
      await sleep(1200);
    }
  }
  const [direct = [], relayed = []] = times;
  console.table({
    'mention to first reply, one machine': summary(direct),
    'through the relay, there and back': summary(relayed),
    added: `${Math.round(median(relayed) - median(direct))} ms`,
  });
});

test('20 hosts with 200 threads on one gateway', async () => {
  const { harnesses, watch } = busyThreads();
  const setup = { harnesses, config: { limits: { concurrent: 10 } } };
  const { slack, gateway, hosts } = await startFleet(
    Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`host${at}`, setup])),
  );
  const [began, cpu] = [Date.now(), cpuMs(gateway.pid)];
  // Slack allows 50 edits a minute, so 200 final states need four minutes at the least.
  const figures = await watch(
    slack,
    Array.from({ length: 200 }, (_, at) => 45 + at * 1.3),
    200,
  );
  const counts = Object.values(hosts).map(({ program }) => program.output().split('request admitted').length - 1);
  console.table({
    ...figures,
    'threads on a host': `${Math.min(...counts)} to ${Math.max(...counts)}`,
    "the gateway's CPU": `${(((cpuMs(gateway.pid) - cpu) / (Date.now() - began)) * 100).toFixed(1)}%`,
    "the gateway's memory, MB": Math.round(residentMb(gateway.pid)),
  });
});

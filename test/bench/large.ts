import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { test } from 'vitest';
import { idsOn, startBot } from '../support/bot.ts';
import { gitEnv, tempDir } from '../support/repo.ts';
import type { Slack } from '../support/slack/index.ts';
import { firstReply, shell } from './support/bots.ts';
import { median, residentMb, timed } from './support/measure.ts';
import { generateRepo } from './support/repository.ts';

// Changes far larger than usual, on the built program. Each is set against git, or the idle bot, in the same run.

const FILES = Number(process.env.NEW_FILES ?? 30_000);
const ROUNDS = Number(process.env.ROUNDS ?? 2);
const PROBE_EVERY_MS = 250;
const TICK_MS = 10;
/** The bot of a test has only a few programs on its path. */
const TOOLS = 'PATH=/usr/bin:/bin';
const config = { limits: { requestsPerMinute: 10_000 } };

test(`Integrate and Undo of ${FILES} new files, against git writing them`, async () => {
  const source = await generateRepo(FILES);
  const harnesses = { many: shell(`${TOOLS}; cp -r ${source.path}/src .; echo Done.`) };
  const bot = await startBot({ harnesses, config });
  const { slack, repo, program } = bot;
  const sent = await slack.mention('many add them');
  const [id] = idsOn(await bot.sees(sent, /✓ many[\s\S]* files/));
  const artifact = (await repo.git('for-each-ref', '--format=%(objectname)', `refs/**/artifact/${id}`)).trim();

  const decisions = Object.entries({ integrate: `Integrated ${id} into`, undo: `Took ${id} out` }).map(
    ([what, done]) => ({
      what,
      decide: () => bot.ask(`${what} ${id}`, done, { thread: sent.thread }),
    }),
  );

  const costs = new Map<string, Cost[]>();
  const note = (what: string, cost: Cost): unknown => costs.set(what, [...(costs.get(what) ?? []), cost]);
  for (let round = 0; round < ROUNDS; round++) {
    const folder = join(tempDir(), 'files');
    mkdirSync(folder);
    const env = { ...gitEnv, GIT_INDEX_FILE: `${folder}.index`, GIT_WORK_TREE: folder };
    const write = () => execa('git', ['read-tree', '--reset', '-u', artifact], { cwd: repo.path, env });
    note('git', await costOf(write, () => cpuOf(process.pid).children));
    for (const { what, decide } of decisions) note(what, await costOf(decide, () => cpuOf(program.pid).all));
  }
  // The replies cost CPU too, so they get a round of their own.
  const slowest = new Map([['idle', await whileProbing(slack, () => sleep(3000))]]);
  for (const { what, decide } of decisions) slowest.set(what, await whileProbing(slack, decide));

  const middle = (what: string, figure: keyof Cost): number => median(costs.get(what)?.map((one) => one[figure]) ?? []);
  const against = (what: string, figure: keyof Cost): string =>
    `${Math.round(middle(what, figure))} ms, ×${(middle(what, figure) / middle('git', figure)).toFixed(1)}`;
  const rows = [...costs.keys()].map((what) => {
    const reply = slowest.has(what) ? replyText(slowest.get(what), slowest.get('idle')) : '';
    return [what, { 'CPU, with git': against(what, 'cpu'), time: against(what, 'ms'), 'slowest reply': reply }];
  });
  console.table(Object.fromEntries(rows));
});

test.each([
  ['one text file of 300 MB', 'seq 1000000000 | head -c 300000000 > large.txt'],
  ['3,000 text files of 100 KB', 'mkdir large; seq 1000000000 | head -c 300000000 | split -a 3 -b 100000 - large/'],
])('Diff of %s', async (what, script) => {
  const harnesses = { large: shell(`${TOOLS}; ${script}; echo six >> app.txt; echo Done.`) };
  const bot = await startBot({ harnesses, config });
  const { slack, program } = bot;
  const sent = await slack.mention('large add it');
  await bot.sees(sent, /✓ large[\s\S]* files/);
  const idle = await whileProbing(slack, () => sleep(3000));
  const before = residentMb(program.pid);
  // This has Linux count the peak from now on.
  writeFileSync(`/proc/${program.pid}/clear_refs`, '5');
  const slowest = await whileProbing(slack, async () => {
    await bot.ask('diff', 'app.txt', { thread: sent.thread });
    // The patch is attached after the reply.
    await sleep(3000);
  });
  const peak = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${program.pid}/status`, 'utf8'))?.[1]) / 1024;
  const memory = `${Math.round(before)} + ${Math.round(peak - before)} MB, ×${(peak / before).toFixed(2)}`;
  console.table({ [what]: { 'peak memory': memory, 'slowest reply': replyText(slowest, idle) } });
});

interface Cost {
  ms: number;
  cpu: number;
}

async function costOf(work: () => Promise<unknown>, cpu: () => number): Promise<Cost> {
  const before = cpu();
  return { ms: await timed(work), cpu: cpu() - before };
}

function replyText(ms = 0, idle = 0): string {
  return `${Math.round(ms)} ms, ×${(ms / idle).toFixed(1)} of idle`;
}

/** In milliseconds. A child counts once it has ended. */
function cpuOf(pid: number | undefined): { all: number; children: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ');
  const sum = (from: number): number => fields.slice(from, 15).reduce((ms, ticks) => ms + Number(ticks) * TICK_MS, 0);
  return { all: sum(11), children: sum(13) };
}

/** Keeps asking for `help` in other channels until the work is done, and resolves with the longest that a reply took. */
async function whileProbing(slack: Slack, work: () => Promise<unknown>): Promise<number> {
  let isDone = false;
  const working = work().finally(() => {
    isDone = true;
  });
  let slowest = 0;
  while (!isDone) {
    slowest = Math.max(slowest, (await firstReply(slack, 'help')).ms);
    await Promise.race([working, sleep(PROBE_EVERY_MS)]);
  }
  return slowest;
}

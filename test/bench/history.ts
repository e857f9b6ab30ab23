import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { idsOn, prepareBot } from '../support/bot.ts';
import { gitEnv } from '../support/repo.ts';
import { webClient } from '../support/web.ts';
import { firstReply, shell } from './support/bots.ts';
import { cpuMs, median, residentMb, summary } from './support/measure.ts';
import { idOfCopy, multiply } from './support/multiply.ts';

type Bot = Awaited<ReturnType<typeof prepareBot>>;

const TASKS = 100_000;
const OLD_TASKS = 10_000;
const TASKS_WITH_LEFTOVERS = 2000;
const IDLE_MS = 10_000;
/** Slack allows too few edits for a task more often than this. */
const ACCEPTED = { text: 'quick go', gapMs: 1300 };
/** It waits for the ledger as any request does, but starts nothing, so it can come often enough to meet any stall. */
const REFUSED = { text: 'quick --on nothing go', gapMs: 200 };
const TURNS = 200;

test('replies during clean-up, with 100,000 stored tasks', async () => {
  const limits = { requestsPerMinute: 10_000 };
  const bot = await prepareBot({ harnesses: { quick: shell('echo Done.') }, config: { limits } });
  const seeding = await bot.start();
  const [id = ''] = idsOn(await bot.ask('quick go', '✓ quick'));
  await seeding.stop();
  multiply(bot.config.dataDir, id, TASKS, OLD_TASKS);

  const cleanUp = async () => {
    const { turns, refs, journals, errors } = JSON.parse((await bot.cli('gc', '--json').exit).stdout);
    expect(errors).toEqual([]);
    return `${turns} turns, ${refs.length} refs, ${journals.length} journals`;
  };
  const idle = await repliesDuring(bot, () => sleep(IDLE_MS, ''));
  const scanning = await repliesDuring(bot, cleanUp);
  await addLeftovers(bot);
  writeFileSync(bot.file, JSON.stringify({ ...bot.config, limits: { ...limits, keepHistory: '180d' } }));
  const removing = await repliesDuring(bot, cleanUp);
  // On a slow machine the automatic clean-up may have come first, and left nothing to measure.
  expect(removing.figures.removed).toBe(
    `${OLD_TASKS} turns, ${TASKS_WITH_LEFTOVERS * 3} refs, ${TASKS_WITH_LEFTOVERS} journals`,
  );

  const phases = Object.entries({ idle, scanning, removing });
  const rows = (['accepted', 'refused'] as const).flatMap((kind) =>
    phases.map(([name, { [kind]: replies }]) => [
      `${kind}, ${name}`,
      {
        replies: replies.length,
        'first reply': summary(replies),
        'median to idle': ratio(median(replies), median(idle[kind])),
        'worst to idle worst': ratio(Math.max(...replies), Math.max(...idle[kind])),
      },
    ]),
  );
  console.table(Object.fromEntries(rows));
  console.table(Object.fromEntries(phases.map(([name, { figures }]) => [name, figures])));
});

test('the records of one thread, 200 turns against 100', async () => {
  const [undecided, integrated] = await Promise.all([longThread(false), longThread(true)]);
  console.table({ 'left undecided': undecided, 'each integrated': integrated });
});

/** Each measurement has a new process, so that its work comes before the clean-up that begins a minute after a start. */
async function repliesDuring(bot: Bot, work: () => Promise<string>) {
  const program = await bot.start();
  for (let warmUp = 0; warmUp < 3; warmUp++) await bot.sees(await firstReply(bot.slack, 'quick go'), '✓ quick');
  const [start, cpu] = [performance.now(), cpuMs(program.pid)];
  let isOver = false;
  const working = work().finally(() => {
    isOver = true;
  });
  async function keepAsking({ text, gapMs }: typeof ACCEPTED): Promise<number[]> {
    const replies: number[] = [];
    for (; !isOver; await sleep(gapMs)) replies.push((await firstReply(bot.slack, text)).ms);
    return replies;
  }
  const [accepted, refused] = await Promise.all([keepAsking(ACCEPTED), keepAsking(REFUSED)]);
  const figures = {
    removed: await working,
    seconds: Math.round((performance.now() - start) / 1000),
    'CPU, s': Math.round((cpuMs(program.pid) - cpu) / 1000),
    MB: Math.round(residentMb(program.pid)),
  };
  await program.stop();
  return { accepted, refused, figures };
}

/** Gives some of the old tasks the refs and the journal that an integration leaves. */
async function addLeftovers({ repo, config }: Bot): Promise<void> {
  const [prefix] = /refs\/threadlane\/\w+/.exec(await repo.git('for-each-ref')) ?? [];
  const commit = await repo.git('commit-tree', '-m', 'Old', 'HEAD^{tree}');
  const ids = Array.from({ length: TASKS_WITH_LEFTOVERS }, (_, n) => idOfCopy(n));
  const input = ['checkpoint', 'artifact', 'integration']
    .flatMap((kind) => ids.map((id) => `create ${prefix}/${kind}/${id} ${commit}\n`))
    .join('');
  await execa('git', ['update-ref', '--stdin'], { cwd: repo.path, env: gitEnv, input });
  await repo.git('pack-refs', '--all');
  for (const id of ids) {
    const folder = join(config.dataDir, 'lanes/journals', `${id}-0`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'journal.json'), '{"state":"applied"}');
  }
}

/** Each turn adds a file. The dashboard is used because it has no rate limit to wait for. */
async function longThread(integrates: boolean) {
  const bot = await prepareBot({
    harnesses: { adder: shell('echo new >> file-$$.txt; echo Done.') },
    config: { slack: undefined, web: { port: 0 }, limits: { requestsPerMinute: 10_000 } },
  });
  const page = webClient(await (await bot.start()).printed(/http:\S+/));
  const database = new Database(join(bot.config.dataDir, 'store.sqlite'));
  onTestFinished(() => void database.close());
  database.exec(`
    PRAGMA busy_timeout = 2000;
    CREATE TABLE written AS SELECT 0 AS bytes;
    CREATE TRIGGER count AFTER INSERT ON keyv BEGIN UPDATE written SET bytes = bytes + length(NEW.key || NEW.value); END;
  `);
  const read = (query: string) => Number(Object.values(database.prepare(query).all()[0] ?? {})[0]);
  const filed = (state: string) =>
    read(`SELECT count(*) FROM keyv WHERE key GLOB 'turns:*' AND value GLOB '*${state}*'`);
  const reaches = (count: number, state = '') => expect.poll(() => filed(state), { interval: 20 }).toBe(count);
  const sizes = [];
  for (let turn = 1; turn <= TURNS; turn++) {
    await page.send('adder go', 'long');
    await reaches(turn);
    if (integrates) await page.send('integrate', 'long').then(() => reaches(turn, '"state":"integrated"'));
    if (turn % (TURNS / 2) > 0) continue;
    await expect.poll(() => read("SELECT count(*) FROM keyv WHERE key GLOB 'live:*'")).toBe(0);
    sizes.push({ stored: read('SELECT sum(length(key || value)) FROM keyv'), written: read('SELECT * FROM written') });
  }
  expect(filed('"artifact":')).toBe(TURNS);
  const [half, whole] = sizes;
  const growth = (from = 0, to = 0) => `${Math.round(from / 1000)} to ${Math.round(to / 1000)} kB, ${ratio(to, from)}`;
  return { stored: growth(half?.stored, whole?.stored), written: growth(half?.written, whole?.written) };
}

function ratio(value: number, to: number): string {
  return `×${(value / to).toFixed(2)}`;
}

import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { test } from 'vitest';
import { type Setup, startBot } from '../support/bot.ts';
import { repoAt, tempDir } from '../support/repo.ts';
import { shell } from './support/bots.ts';
import { median, report, timed } from './support/measure.ts';
import { editCheckout, generateRepo, spread, timeWorktreeAdd } from './support/repository.ts';

// How long a new thread waits for its lane: from the mention to the start of the harness.

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const SETUP = 'npm ci --prefer-offline --no-audit';
/** The bot's home is empty, so its set-up is pointed at the cache and the settings that npm has here. */
const NPM_ENV = {
  PATH: process.env.PATH ?? '',
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), '.npm'),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
};
const ROUNDS = 3;
/** Long enough for the bot's background work to end. */
const REST_MS = 3000;
const FILES = 20_000;

/** A bot whose three harnesses note when they start, and then run `script`. */
async function arrange(setup: Setup, script: string) {
  const marks = tempDir();
  const start = shell(`: > ${marks}/$$; cat > /dev/null; ${script}; echo Done.`);
  const bot = await startBot({ ...setup, harnesses: { ant: start, bee: start, cat: start } });
  const starts = (): number[] =>
    readdirSync(marks)
      .map((name) => statSync(join(marks, name)).mtimeMs)
      .sort((a, b) => a - b);
  let threads = 0;
  /** Each in a channel of its own, since posts are paced by the channel. */
  const mention = (text: string) => bot.slack.mention(text, { channel: `CBENCH${threads++}` });
  return { ...bot, starts, mention };
}

test('a real set-up', async () => {
  const repo = repoAt(tempDir());
  await repo.git('-c', 'safe.directory=*', 'clone', '--quiet', PROJECT, '.');
  const setups: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    setups.push(await timed(() => execa(SETUP, { shell: true, cwd: repo.path, env: NPM_ENV })));
  }

  /** The waits of the requests after a bot's first, each until the last of its harnesses has started. */
  async function waits(text: string, rows: number, rounds: number): Promise<number[]> {
    const workspace = { setup: SETUP, env: NPM_ENV };
    const { mention, sees, starts, program } = await arrange({ repo, workspace }, 'echo $$ >> README.md');
    const all: number[] = [];
    for (let round = 0; round <= rounds; round++) {
      const mentionedAt = Date.now();
      await sees(await mention(text), new RegExp(`(✓ [\\s\\S]*){${rows}}`));
      all.push(Math.max(...starts()) - mentionedAt);
      if (round < rounds) await sleep(2000 + 1.5 * rows * median(setups));
    }
    await program.stop();
    return all.slice(1);
  }
  const single = await waits('ant add a line', 1, ROUNDS);
  const fanOut = await waits('ant,bee,cat add a line', 3, 1);
  report('A clone of this project, after the bot has been idle.', [SETUP, setups], {
    'a new thread': single,
    'a second fan-out of three': fanOut,
  });
});

test('seven new threads, two seconds apart', async () => {
  const repo = await generateRepo(FILES);
  const edit = `sleep 1; for file in ${spread(FILES, 12, 1).join(' ')}; do echo $$ >> $file; done`;
  const [adds, growing, full]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    const { mention, sees, starts, program } = await arrange({ repo }, edit);
    await sees(await mention('ant begin'), '✓ ant');
    for (const waits of [growing, full]) {
      await sleep(REST_MS);
      adds.push(await timeWorktreeAdd(repo));
      await sleep(REST_MS);
      const [mentions, boards]: [number[], Promise<unknown>[]] = [[], []];
      for (let thread = 0; thread < 7; thread++) {
        const next = sleep(2000);
        await editCheckout(repo, FILES);
        mentions.push(Date.now());
        boards.push(sees(await mention('ant edit twelve files'), /✓ ant[\s\S]*12 files/));
        await next;
      }
      await Promise.all(boards);
      const started = starts().slice(-7);
      waits.push(...started.map((at, thread) => at - (mentions[thread] ?? 0)));
    }
    await program.stop();
  }
  report(`${FILES} files, 25 of them dirty. From mention to harness start.`, ['git worktree add', adds], {
    'after one task, so that the pool has to grow': growing,
    'the next seven, in a full pool': full,
  });
});

import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { test } from 'vitest';
import { claudeSetup } from '../real/support/claude.ts';
import { startModel } from '../real/support/model.ts';
import { startBot } from '../support/bot.ts';
import { report } from './support/measure.ts';
import { editCheckout, generateRepo, spread } from './support/repository.ts';

// The real Claude Code against a scripted model, up to its first request: by itself, and as a thread's follow-up.

const FILES = 20_000;
const ROUNDS = 9;
/** A person reads the answer before they write again. */
const REST_MS = 3000;

test('a follow-up', async () => {
  const repo = await generateRepo(FILES);
  await editCheckout(repo, FILES);
  const command = spread(FILES, 12, 1)
    .map((path) => `echo more >> ${path}`)
    .join('; ');
  let askedAt: number[] = [];
  let edits = true;
  const model = await startModel(() => {
    askedAt.push(Date.now());
    return edits && askedAt.length === 1 ? { tool: 'Bash', input: { command } } : { text: 'Done.' };
  });
  /** The time from the start of `ask` to the model's first request. */
  async function untilAsked(ask: () => Promise<unknown>): Promise<number> {
    await sleep(REST_MS);
    askedAt = [];
    const start = Date.now();
    await ask();
    return (askedAt[0] ?? Number.NaN) - start;
  }

  const claude = claudeSetup(model);
  const bot = await startBot({ repo, harnesses: { claude: { ...claude, args: ['--allowed-tools=Bash'] } } });
  const { thread } = await bot.slack.mention('claude edit twelve files');
  await bot.sees({ thread }, /✓ claude[\s\S]*12 files/);
  const [file = '', env] = [claude.command[0], { PATH: bot.env.PATH, ...claude.env }];
  const [alone, followUps]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    edits = false;
    const options = { cwd: repo.path, env, extendEnv: false, stdin: 'ignore' } as const;
    alone.push(await untilAsked(() => execa(file, ['-p', 'say done'], options)));
    edits = true;
    followUps.push(await untilAsked(() => bot.ask('claude edit them again', /✓ claude[\s\S]*12 files/, { thread })));
  }
  report(`${FILES} files. Each turn changes 12.`, ['claude -p', alone], { 'a follow-up': followUps });
});

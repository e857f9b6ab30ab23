import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';

test('a follow-up continues the conversation, also after a crash, until new', async () => {
  const bot = await startBot({ harnesses: { owl: {} } });
  const { ask, runs, program, sees } = bot;
  const { thread } = await ask('owl say begun ; wait never', /\nbegun/);
  await program.stop('SIGKILL');
  await takeOver(bot);
  await sees({ thread }, 'interrupted');
  await ask('say second', /✓ owl[\s\S]*fake-1 · \$0\.25/, { thread });
  const [first, second] = runs();
  expect(second).toMatchObject({ resumed: first?.conversation, prompt: expect.stringContaining('Read them again') });
  await ask('where', new RegExp(`cd ${first?.cwd} && .*--resume.${first?.conversation}`), { thread });

  await ask('new', 'new conversation', { thread });
  await ask('say third', '✓ owl', { thread });
  await ask(`--resume ${first?.conversation} say fourth`, '✓ owl', { thread });
  await ask(`owl --resume ${first?.conversation} say elsewhere`, 'Only an admin may resume');
  expect(
    runs()
      .slice(2)
      .map(({ resumed }) => resumed),
  ).toEqual([undefined, first?.conversation]);
});

test('a lost conversation is begun again once, from a summary, but not one that was asked for by name', async () => {
  const { ask, runs, open } = await startHost({ harnesses: { owl: {} } });
  const { thread } = await ask('owl say the word is marmalade', '✓ owl');
  open('amnesia');
  await ask('say again', /✓ owl[\s\S]*conversation was lost/, { thread });
  expect(runs()[1]?.resumed).toBeUndefined();
  expect(runs()[1]?.prompt).toContain('"answered":"the word is marmalade"');
  await ask('owl --resume gone say hi', 'the conversation could not be resumed', { user: 'UROOT' });
  expect(runs()).toHaveLength(2);
});

test('reported cost uses up the daily budget, and a missing harness says how to install it', async () => {
  const { ask } = await startHost({ harnesses: { owl: {}, codex: {} }, config: { limits: { dailyBudgetUsd: 0.25 } } });
  await ask('codex say hi', 'not installed: run npm install -g @openai/codex on the host');
  await ask('owl say hi', '✓ owl');
  await ask('owl say hi', "Today's budget is spent ($0.25 of $0.25");
});

import { test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { tempDir } from '../support/repo.ts';
import { webClient } from '../support/web.ts';
import { firstReply, shell } from './support/bots.ts';
import { residentMb, summary, timed, until } from './support/measure.ts';

test('a harness that prints 1 GB', async () => {
  const flood = `const block = ('x'.repeat(99) + '\\n').repeat(10000); for (let n = 0; n < 1000; n++) if (!process.stdout.write(block)) await new Promise((go) => process.stdout.once('drain', go));`;
  const harnesses = {
    flood: { type: 'command', command: [process.execPath, '--input-type=module', '-e', flood] },
    quick: shell('echo Done.'),
  };
  const { slack, program, ask } = await startBot({ harnesses });
  await ask('quick go', '✓ quick');
  const memory = [residentMb(program.pid)];
  const sampler = setInterval(() => memory.push(residentMb(program.pid)), 250);
  const { thread } = await firstReply(slack, 'flood go');
  const others: number[] = [];
  const ms = await timed(async () => {
    while (!slack.replies(thread)[0]?.text.includes('✓ flood')) {
      others.push((await firstReply(slack, 'history')).ms);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  });
  clearInterval(sampler);
  const quarters = [0, 1, 2, 3].map((at) =>
    Math.max(...memory.slice((at * memory.length) / 4, ((at + 1) * memory.length) / 4)),
  );
  console.table({
    'seconds for 1 GB': Math.round(ms / 1000),
    'memory before, MB': Math.round(memory[0] ?? 0),
    'most in each quarter, MB': quarters.map(Math.round).join(', '),
    'a reply in another thread meanwhile': summary(others),
  });
});

// On the dashboard, and without git: Slack's rate limit and git's own time would make it last for hours.
// Fewer tasks cannot tell a leak from the garbage collector's swings.
test('4,000 tasks in a row', async () => {
  const config = { web: { port: 0 }, limits: { requestsPerMinute: 100_000 } };
  const { program } = await startBot({
    harnesses: { quick: shell('echo Done.') },
    workspace: { path: tempDir() },
    config,
  });
  const page = webClient(await program.printed(/http:\S+/));
  const memory: Record<string, number> = {};
  for (let count = 1; count <= 4000; count++) {
    const seen = program.output().length;
    await page.send('quick go');
    await until(() => program.output().includes('task settled', seen));
    if (count % 400 === 0) memory[`after ${count} tasks, MB`] = Math.round(residentMb(program.pid));
  }
  console.table(memory);
});

import { test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { busyThreads } from './support/busy.ts';

// The stand-in allows 50 edits in any 60 s.
test.each([
  { count: 10, first: 65, spread: 0 },
  { count: 50, first: 30, spread: 300 },
])('$count busy threads, ending over $spread s', async ({ count, first, spread }) => {
  const { harnesses, watch } = busyThreads();
  const bot = await prepareBot({ harnesses, config: { limits: { concurrent: count } } });
  await bot.start();
  console.table(
    await watch(
      bot.slack,
      Array.from({ length: count }, (_, at) => first + (spread * at) / count),
      200,
    ),
  );
});

import { expect, onTestFinished, test, vi } from 'vitest';
import type { QueryResult } from '../../src/ports/queries.ts';
import { openOperatorApi, turnOf } from './rig.ts';

test("today's spend starts again at midnight, though no task has changed", async () => {
  vi.useFakeTimers({ now: new Date(2030, 4, 6, 23, 50), toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { operator, file } = await openOperatorApi();
  await file(turnOf('slack:a', 9000, { runs: [{ usage: { costUsd: 2 } }] }));
  let seen: QueryResult | undefined;
  onTestFinished(operator.watch({ kind: 'spend' }, (result) => (seen = result)));
  await expect.poll(() => seen).toMatchObject({ today: { usd: 2 } });
  await expect
    .poll(() => vi.advanceTimersByTimeAsync(60_000).then(() => seen))
    .toMatchObject({ today: { usd: 0 }, harnesses: [{ spend: { usd: 2 } }] });
});

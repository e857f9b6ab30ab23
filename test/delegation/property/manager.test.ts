import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stopClock } from '../rig.ts';
import { play } from './play.ts';
import { scenario } from './steps.ts';

/** `SEED=7 npx vitest run test/delegation/property` plays other scenarios. */
const seed = Number(process.env.SEED || 1);

test(`whatever happens, caps hold, tasks settle once, nothing leaks and no thread starves (seed ${seed})`, async () => {
  expect(Number.isInteger(seed), 'SEED is a whole number').toBe(true);
  stopClock();
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(scenario, async (played) => {
    for (const task of await play(played)) outcomes.add(task.failure?.code ?? task.state);
  });
  await fc.assert(property, { seed, numRuns: 150 });

  // Scenarios that never got far would prove nothing.
  expect([...outcomes].sort()).toEqual([
    'ahead_failed',
    'cancelled',
    'exit_unconfirmed',
    'harness_failed',
    'idle_timeout',
    'internal',
    'queue_timeout',
    'storage_failed',
    'succeeded',
  ]);
});

import { expect, onTestFinished, test, vi } from 'vitest';
import { RateLimiter } from '../../src/bot/intake/rate-limiter.ts';

test('the window ends after a minute, even if the clock was set back', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const limiter = new RateLimiter();
  expect([1, 2, 3].map(() => limiter.count('ada', 1))).toEqual(['within', 'reached', 'over']);
  vi.setSystemTime(Date.now() - 3_600_000);
  vi.advanceTimersByTime(61_000);
  expect(limiter.count('ada', 1)).toBe('within');
});

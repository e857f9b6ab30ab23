import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createLimiter } from '../src/limiter.js';

test('refuses the attempt after the last, until the window has passed', () => {
  let time = 0;
  const allow = createLimiter(2, 1000, () => time);
  assert.deepEqual([allow('guest'), allow('guest'), allow('guest')], [true, true, false]);
  time = 1000;
  assert.equal(allow('guest'), true);
});

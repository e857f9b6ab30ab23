import { expect } from 'vitest';
import { lag } from './lag.ts';

// Vitest runs a set-up file again for each test file, also in a worker that they share.
if (process.env.LAG === 'tests' && expect.poll.name !== 'latePoll') {
  const { poll } = expect;
  expect.poll = function latePoll(look, options) {
    return poll(() => lag('tests').then(look), options);
  };
}

import type { HarnessEvent } from '../../../src/ports/harness.ts';

export const COMPACTED: HarnessEvent = {
  type: 'notice',
  text: 'Compacted the conversation, to make room in its context.',
};

import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const command: HarnessDefinition = {
  type: 'command',
  fanOut: false,
  load: async (setup) => (await import('./index.ts')).createCommandHarness(setup),
};

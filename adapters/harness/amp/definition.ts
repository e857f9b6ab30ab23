import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const amp: HarnessDefinition = {
  type: 'amp',
  program: { title: 'Amp', command: 'amp', npmPackage: '@ampcode/cli', keyPrefixes: ['AMP'] },
  load: async (setup) => (await import('./index.ts')).createAmpHarness(setup),
};

import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const codex: HarnessDefinition = {
  type: 'codex',
  program: {
    title: 'Codex',
    command: 'codex',
    npmPackage: '@openai/codex',
    loginVariable: 'CODEX_HOME',
    keyPrefixes: ['OPENAI', 'CODEX'],
  },
  load: async (setup) => (await import('./index.ts')).createCodexHarness(setup),
};

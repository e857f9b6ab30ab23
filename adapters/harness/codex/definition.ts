import type { HarnessDefinition } from '../../../src/ports/definitions.ts';
import { needs } from './needs.ts';

export const codex: HarnessDefinition = {
  type: 'codex',
  program: { title: 'Codex', command: 'codex', npmPackage: '@openai/codex' },
  needs,
  load: async (setup) => (await import('./index.ts')).createCodexHarness(setup),
};

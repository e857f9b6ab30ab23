import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const amp: HarnessDefinition = {
  type: 'amp',
  program: { title: 'Amp', command: 'amp', npmPackage: '@ampcode/cli' },
  needs: {
    variables: () => ['AMP_API_KEY', 'AMP_URL'],
    related: ['AMP_*'],
    files: ['AGENTS.md', 'AGENT.md', 'CLAUDE.md', '.agents/skills'],
  },
  load: async (setup) => (await import('./index.ts')).createAmpHarness(setup),
};

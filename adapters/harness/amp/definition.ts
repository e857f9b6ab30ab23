import { relative } from 'node:path';
import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const amp: HarnessDefinition = {
  type: 'amp',
  program: { title: 'Amp', command: 'amp', npmPackage: '@ampcode/cli' },
  needs: {
    variables: () => ['AMP_API_KEY', 'AMP_URL'],
    related: ['AMP_*'],
    files: ['AGENTS.md', 'AGENT.md', 'CLAUDE.md', '.agents/skills'],
    async caveats({ path }) {
      const file = (await import('./settings.ts')).overridingFile(path);
      if (!file) return [];
      const detail = `it does not start where ${relative(path, file)} would replace a task's permissions`;
      return [{ detail, remedy: 'Move the rules in that file to your own settings.' }];
    },
  },
  load: async (setup) => (await import('./index.ts')).createAmpHarness(setup),
};

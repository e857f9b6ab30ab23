import type { HarnessDefinition } from '../../../src/ports/definitions.ts';
import { needs } from './needs.ts';

export const claude: HarnessDefinition = {
  type: 'claude',
  program: {
    title: 'Claude Code',
    command: 'claude',
    npmPackage: '@anthropic-ai/claude-code',
    installFolder: '.claude/local',
  },
  needs,
  load: async (setup) => (await import('./index.ts')).createClaudeHarness(setup),
};

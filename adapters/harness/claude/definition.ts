import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const claude: HarnessDefinition = {
  type: 'claude',
  program: {
    title: 'Claude Code',
    command: 'claude',
    npmPackage: '@anthropic-ai/claude-code',
    installFolder: '.claude/local',
    loginVariable: 'CLAUDE_CONFIG_DIR',
    keyPrefixes: ['ANTHROPIC', 'CLAUDE_CODE'],
  },
  load: async (setup) => (await import('./index.ts')).createClaudeHarness(setup),
};

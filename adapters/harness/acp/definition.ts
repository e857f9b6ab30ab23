import type { HarnessDefinition } from '../../../src/ports/definitions.ts';

export const opencode: HarnessDefinition = {
  type: 'opencode',
  program: { title: 'OpenCode', command: 'opencode', npmPackage: 'opencode-ai', installFolder: '.opencode/bin' },
  load: async (setup) => (await import('./index.ts')).createOpenCodeHarness(setup),
};

export const gemini: HarnessDefinition = {
  type: 'gemini',
  program: {
    title: 'Gemini CLI',
    command: 'gemini',
    npmPackage: '@google/gemini-cli',
    loginVariable: 'GEMINI_CLI_HOME',
    keyPrefixes: ['GEMINI', 'GOOGLE'],
  },
  load: async (setup) => (await import('./index.ts')).createGeminiHarness(setup),
};

export const acp: HarnessDefinition = {
  type: 'acp',
  load: async (setup) => (await import('./index.ts')).createAcpHarness(setup),
};

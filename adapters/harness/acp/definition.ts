import type { HarnessDefinition } from '../../../src/ports/definitions.ts';
import { geminiNeeds, openCodeNeeds } from './needs.ts';

export const opencode: HarnessDefinition = {
  type: 'opencode',
  program: { title: 'OpenCode', command: 'opencode', npmPackage: 'opencode-ai', installFolder: '.opencode/bin' },
  needs: openCodeNeeds,
  load: async (setup) => (await import('./index.ts')).createOpenCodeHarness(setup),
};

export const gemini: HarnessDefinition = {
  type: 'gemini',
  program: { title: 'Gemini CLI', command: 'gemini', npmPackage: '@google/gemini-cli' },
  needs: geminiNeeds,
  load: async (setup) => (await import('./index.ts')).createGeminiHarness(setup),
};

export const acp: HarnessDefinition = {
  type: 'acp',
  load: async (setup) => (await import('./index.ts')).createAcpHarness(setup),
};

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createGeminiHarness } from '../../../adapters/harness/acp/index.ts';
import { isolatedHome, type RealCli, type RealSetup } from './cli.ts';
import { geminiApi } from './dialects/gemini.ts';
import type { Model } from './model.ts';

export const gemini: RealCli = {
  name: 'gemini',
  version: '0.72.0',
  dialect: geminiApi,
  create: createGeminiHarness,
  setup: geminiSetup,
  write: (path, content) => ({ tool: 'write_file', input: { file_path: path, content } }),
  shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
  steersBetweenTurns: true,
  fullContext: {
    error: 400,
    message: 'The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).',
  },
  longLimit: (at) => ({
    error: 429,
    message: 'Rate limit reached',
    fields: {
      details: [
        { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${Math.round((at - Date.now()) / 1000)}s` },
      ],
    },
  }),
  call: (server, tool, input) => ({ tool: `mcp_${server}_${tool}`, input }),
};

export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
};

/** The pinned Gemini CLI, pointed at a scripted model, with a dummy key and a home that lasts for the current test. */
function geminiSetup({ url }: Pick<Model, 'url'>): RealSetup {
  const home = isolatedHome();
  mkdirSync(join(home, '.gemini'));
  writeFileSync(join(home, '.gemini/settings.json'), JSON.stringify(GEMINI_SETTINGS));
  const program = fileURLToPath(new URL('../node_modules/@google/gemini-cli/bundle/gemini.js', import.meta.url));
  return {
    command: [process.execPath, program],
    args: [],
    env: {
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: 'dummy-key',
      // Left to choose, it would first ask another model which one to use.
      GEMINI_MODEL: 'gemini-2.5-pro',
    },
  };
}

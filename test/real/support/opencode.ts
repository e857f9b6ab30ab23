import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createOpenCodeHarness } from '../../../adapters/harness/acp/index.ts';
import { isolatedHome, type RealCli, type RealSetup } from './cli.ts';
import { chatCompletions } from './dialects/chat-completions.ts';
import type { Model } from './model.ts';

export const opencode: RealCli = {
  name: 'opencode',
  version: '1.19.5',
  dialect: chatCompletions,
  create: (setup) => createOpenCodeHarness(setup),
  setup: openCodeSetup,
  write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
  shell: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
  fullContext: {
    error: 400,
    message: 'Your input exceeds the context window.',
    fields: { code: 'context_length_exceeded' },
  },
  longLimit: (at) => ({
    error: 429,
    message: 'Rate limit reached',
    headers: { 'retry-after': String(Math.round((at - Date.now()) / 1000)) },
  }),
  call: (server, tool, input) => ({ tool: `${server}_${tool}`, input }),
};

const MODEL = {
  cost: { input: 3, output: 15 },
  limit: { context: 200_000, output: 8000 },
  modalities: { input: ['text', 'image'], output: ['text'] },
};

/** The pinned OpenCode, pointed at a scripted model, with a dummy key and a home that lasts for the current test. */
function openCodeSetup({ url }: Pick<Model, 'url'>): RealSetup {
  const home = isolatedHome();
  const variants = { low: { reasoningEffort: 'low' }, high: { reasoningEffort: 'high' } };
  const scripted = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1`, apiKey: 'dummy-key' },
    models: { plain: MODEL, deep: { ...MODEL, reasoning: true, variants } },
  };
  const config = {
    model: 'scripted/plain',
    share: 'disabled',
    enabled_providers: ['scripted'],
    provider: { scripted },
  };
  return {
    command: [pinnedOpenCode()],
    args: [],
    env: {
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_PURE: '1',
    },
  };
}

function pinnedOpenCode(): string {
  const name = `opencode-${process.platform}-${process.arch}`;
  const found = [name, `${name}-musl`]
    .map((each) => fileURLToPath(new URL(`../node_modules/${each}/bin/opencode`, import.meta.url)))
    .find(existsSync);
  if (!found) throw new Error(`${name} is missing. Remove test/real/node_modules and run \`npm run test:real\`.`);
  return found;
}

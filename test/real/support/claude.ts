import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createClaudeHarness } from '../../../adapters/harness/claude/index.ts';
import type { Harness } from '../../../src/ports/harness.ts';
import { isolatedHome, type RealCli, type RealSetup } from './cli.ts';
import { anthropic } from './dialects/anthropic.ts';
import { type Model, type Script, startModel } from './model.ts';
import { recorded } from './recorder.ts';

export type ClaudeSetup = RealSetup;

export const claude: RealCli = {
  name: 'claude',
  version: '2.1.358',
  dialect: anthropic,
  create: createClaudeHarness,
  setup: claudeSetup,
  write: (path, content) => ({ tool: 'Write', input: { file_path: path, content } }),
  shell: (command) => ({ tool: 'Bash', input: { command } }),
  fullContext: { error: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' },
  longLimit: (at) => ({
    error: 429,
    headers: {
      'retry-after': String(Math.round((at - Date.now()) / 1000)),
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(Math.round(at / 1000)),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    },
  }),
  call: (server, tool, input) => ({ tool: `mcp__${server}__${tool}`, input }),
};

/**
 * The pinned Claude Code, pointed at a scripted model, with a dummy key and a home that lasts for the current test.
 * It serves as a `HarnessSetup`, and as `harnesses.claude` in a config. Give the bot or the process tree no more of
 * the real environment than `PATH`, or the CLI inherits the developer's own settings and login.
 */
export function claudeSetup(model: Pick<Model, 'url'>): ClaudeSetup {
  const home = isolatedHome();
  return {
    command: [pinnedClaude()],
    args: [],
    env: {
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      CLAUDE_CONFIG_DIR: join(home, '.claude'),
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: 'dummy-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  };
}

export interface Arrangement {
  model: Model;
  setup: ClaudeSetup;
  harness: Harness;
  /** The same harness, saving a recording under this name when asked to. */
  recording(name: string): Harness;
}

export async function arrangeClaude(script: Script, { args = [] as string[], env = {} } = {}): Promise<Arrangement> {
  const model = await startModel(script);
  const base = claudeSetup(model);
  const setup = { ...base, args, env: { ...base.env, ...env } };
  const harness = createClaudeHarness(setup);
  return { model, setup, harness, recording: (name) => recorded(`claude/${name}`, harness, setup.env.HOME) };
}

function pinnedClaude(): string {
  const name = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
  const found = [name, `${name}-musl`]
    .map((each) => fileURLToPath(new URL(`../node_modules/${each}/claude`, import.meta.url)))
    .find(existsSync);
  if (!found) throw new Error(`${name} is missing. Remove test/real/node_modules and run \`npm run test:real\`.`);
  return found;
}

import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import type { Model } from './model.ts';

export interface ClaudeSetup {
  command: string[];
  args: string[];
  env: Record<string, string> & { HOME: string };
}

/**
 * The pinned Claude Code, pointed at a scripted model, with a dummy key and a home that lasts for the current test.
 * It serves as a `HarnessSetup`, and as `harnesses.claude` in a config. Give the bot or the process tree no more of
 * the real environment than `PATH`, or the CLI inherits the developer's own settings and login.
 */
export function claudeSetup(model: Pick<Model, 'url'>): ClaudeSetup {
  requireIsolation();
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'claude-')));
  mkdirSync(join(home, 'tmp'));
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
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

function pinnedClaude(): string {
  const name = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
  const found = [name, `${name}-musl`]
    .map((each) => fileURLToPath(new URL(`../node_modules/${each}/claude`, import.meta.url)))
    .find(existsSync);
  if (!found) throw new Error(`${name} is missing. Remove test/real/node_modules and run \`npm run test:real\`.`);
  return found;
}

function requireIsolation(): void {
  const isOnline = Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal));
  if (process.platform === 'linux' && isOnline) {
    throw new Error('An agent CLI may only run with loopback alone. Start the tests with `npm run test:real`.');
  }
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HarnessNeeds, Surroundings } from '../../../src/ports/definitions.ts';
import { AWS_CREDENTIALS, AZURE_CREDENTIALS, GOOGLE_CREDENTIALS } from '../shared/clouds.ts';
import { instructionsLeftBehind } from '../shared/upwards.ts';

/** Not all of `CLAUDE_CODE_*`: a bot started from inside Claude Code would pass that session's variables on. */
const VARIABLES = Object.values({
  account: 'ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_API_KEY_HELPER_TTL_MS',
  provider: 'CLAUDE_CODE_USE_* CLAUDE_CODE_SKIP_*_AUTH AWS_REGION AWS_PROFILE AWS_BEARER_TOKEN_BEDROCK',
  vertex: 'CLOUD_ML_REGION VERTEX_REGION_*',
  gateway: 'CLAUDE_CODE_EXTRA_* CLAUDE_CODE_ATTRIBUTION_HEADER CLAUDE_CODE_ENABLE_GATEWAY_MODEL_DISCOVERY',
  network: 'CLAUDE_CODE_CLIENT_* CLAUDE_CODE_CERT_STORE CLAUDE_CODE_PROXY_RESOLVES_HOSTS',
  model: 'CLAUDE_CODE_SUBAGENT_MODEL CLAUDE_CODE_EFFORT_LEVEL CLAUDE_CODE_MAX_*_TOKENS MAX_*_TOKENS',
  context: 'CLAUDE_CODE_AUTO_COMPACT_WINDOW CLAUDE_AUTOCOMPACT_PCT_OVERRIDE ENABLE_TOOL_SEARCH *ABLE_PROMPT_CACHING*',
  patience: 'API_TIMEOUT_MS CLAUDE_STREAM_*_MS CLAUDE_CODE_MAX_RETRIES BASH_*_TIMEOUT_MS MCP_TIMEOUT MCP_TOOL_TIMEOUT',
  optOuts: 'CLAUDE_CODE_DISABLE_* DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING DISABLE_TELEMETRY DO_NOT_TRACK',
}).flatMap((names) => names.split(' '));

/** Each provider's switch is `CLAUDE_CODE_USE_` and its name. */
const PROVIDERS: Record<string, readonly string[]> = {
  BEDROCK: AWS_CREDENTIALS,
  MANTLE: AWS_CREDENTIALS,
  ANTHROPIC_AWS: AWS_CREDENTIALS,
  VERTEX: GOOGLE_CREDENTIALS,
  ANTHROPIC_GOOGLE_CLOUD: GOOGLE_CREDENTIALS,
  FOUNDRY: AZURE_CREDENTIALS,
};

export const MANAGED_FOLDERS = ['/etc/claude-code', '/Library/Application Support/ClaudeCode'];

export const needs: HarnessNeeds = {
  settingsFiles: ({ CLAUDE_CONFIG_DIR, HOME = '' }) => [
    ...MANAGED_FOLDERS.map((folder) => join(folder, 'managed-settings.json')),
    join(CLAUDE_CONFIG_DIR || join(HOME, '.claude'), 'settings.json'),
    '.claude/settings.json',
    '.claude/settings.local.json',
  ],
  variables: (surroundings) => [
    ...VARIABLES,
    ...Object.entries(PROVIDERS).flatMap(([name, credentials]) => (uses(name, surroundings) ? credentials : [])),
  ],
  related: ['CLAUDE_*'],
  files: [
    'CLAUDE.md',
    'CLAUDE.local.md',
    'AGENTS.md',
    '.mcp.json',
    // Not all of `.claude`, where Claude Code also keeps worktrees of its own.
    ...'CLAUDE.md settings.json settings.local.json rules commands agents skills hooks output-styles'
      .split(' ')
      .map((name) => `.claude/${name}`),
  ],
  async caveats({ path }, { dataDir }) {
    const caveats = instructionsLeftBehind(path, dataDir, ['CLAUDE.md', 'CLAUDE.local.md']);
    if (!managedMcpFile()) return caveats;
    const detail = `it cannot coordinate, since ${managedMcpFile()} shuts out the bot's tools`;
    return [...caveats, { detail, remedy: 'Have another harness coordinate. This one can still be a worker.' }];
  },
};

/** An enterprise's MCP config, if the machine has one. */
export function managedMcpFile(): string | undefined {
  return MANAGED_FOLDERS.map((folder) => join(folder, 'managed-mcp.json')).find(existsSync);
}

export function uses(provider: string, { env, settings }: Surroundings): boolean {
  const name = `CLAUDE_CODE_USE_${provider}`;
  const inSettings = [...settings.matchAll(new RegExp(`"${name}"\\s*:\\s*"?(\\w*)`, 'g'))].map(([, value]) => value);
  return [env[name], ...inSettings].some((value = '') => /^(1|true|yes|on)$/i.test(value));
}

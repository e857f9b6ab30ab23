import { join } from 'node:path';
import type { Access, AccessContext } from '../../../src/ports/sandbox.ts';
import { textOf } from '../../../src/process/paths.ts';
import { cloudAccess, settingsOf, under } from '../shared/access.ts';
import { needs, uses } from './needs.ts';

const HOSTS = [
  'api.anthropic.com',
  'platform.claude.com',
  'console.anthropic.com',
  'claude.ai',
  'mcp-proxy.anthropic.com',
];
const TELEMETRY = ['statsig.anthropic.com', 'http-intake.logs.us5.datadoghq.com', 'downloads.claude.ai'];

export function accessOf(context: AccessContext, args: readonly string[]): Access {
  const { env, home, temp } = context;
  const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
  // It names MCP servers, so it stays read-only. The CLI goes on without saving its counters there.
  const state = join(env.CLAUDE_CONFIG_DIR || home, '.claude.json');
  const settings = settingsOf(needs, context, args);
  const usesAny = (...providers: string[]): boolean =>
    providers.some((provider) => uses(provider, { env, settings: settings.join('\n') }));
  const clouds = {
    aws: usesAny('BEDROCK', 'MANTLE', 'ANTHROPIC_AWS'),
    google: usesAny('VERTEX', 'ANTHROPIC_GOOGLE_CLOUD'),
    azure: usesAny('FOUNDRY'),
  };
  const { reads, hosts } = cloudAccess(context, clouds, settings);
  return {
    homes: [folder],
    scratch: under(
      folder,
      'shell-snapshots session-env sessions tasks todos plans file-history debug backups cache telemetry',
    ),
    writes: under(folder, 'projects/ .credentials.json'),
    protects: under(folder, 'settings.json settings.local.json CLAUDE.md hooks commands agents skills plugins rules'),
    reads: [state, ...reads],
    hosts: [...HOSTS, ...hosts],
    settings: [...settings, textOf(state)],
    unneeded: [
      ...TELEMETRY,
      state,
      `${folder}.lock`,
      join(folder, 'plugins'),
      ...under(home, '.local/state/claude .local/share/claude Library/Caches/claude'),
    ],
    env: { CLAUDE_CODE_TMPDIR: temp, DISABLE_AUTOUPDATER: '1' },
  };
}

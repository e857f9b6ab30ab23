import { join } from 'node:path';
import type { HarnessNeeds } from '../../../src/ports/definitions.ts';
import { entriesOf } from '../../../src/process/paths.ts';
import { AWS_CREDENTIALS } from '../shared/clouds.ts';

/** Not all of `CODEX_*`: a bot started from inside Codex would pass that session's variables on. */
const VARIABLES = [
  'OPENAI_*',
  'AZURE_OPENAI_API_KEY',
  'CODEX_HOME',
  'CODEX_SQLITE_HOME',
  'CODEX_API_KEY',
  'CODEX_ACCESS_TOKEN',
  'CODEX_CA_CERTIFICATE',
  'CODEX_OSS_*',
];

// These are patterns and not a TOML parser, since `-c` arguments set the same keys, and may leave the quotes out.
const KEY = /\benv_key["']?\s*=\s*["']?(\w+)/g;
const HEADER_TABLE = /\benv_http_headers(?:\s*=\s*\{[^}]*|\][^[]*|\..*)/g;
const HEADER_VALUE = /=\s*["']?(\w+)/g;

export const needs: HarnessNeeds = {
  // A repository's config is left out: what it names would be sent to the address that it names.
  settingsFiles({ CODEX_HOME, HOME = '' }) {
    const home = CODEX_HOME || join(HOME, '.codex');
    const configs = entriesOf(home).filter(({ name }) => /(^|\.)config\.toml$/.test(name));
    return ['/etc/codex/config.toml', '/etc/codex/managed_config.toml', ...configs.map(({ name }) => join(home, name))];
  },
  variables({ settings }) {
    const active = settings.replace(/^\s*#.*/gm, '');
    const headers = active.match(HEADER_TABLE)?.join('\n') ?? '';
    const named = [...active.matchAll(KEY), ...headers.matchAll(HEADER_VALUE)].flatMap(([, name]) => name ?? []);
    return [...VARIABLES, ...named, ...(active.includes('amazon-bedrock') ? AWS_CREDENTIALS : [])];
  },
  related: ['CODEX_*'],
  files: ['AGENTS.md', 'AGENTS.override.md', '.codex/config.toml', '.codex/rules', '.codex/skills', '.agents/skills'],
};

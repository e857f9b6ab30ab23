import { join } from 'node:path';
import type { Access, AccessContext } from '../../../src/ports/sandbox.ts';
import { entriesOf } from '../../../src/process/paths.ts';
import { cloudAccess, settingsOf, under } from '../shared/access.ts';
import { needs } from './needs.ts';

const HOSTS = ['api.openai.com', 'auth.openai.com', 'chatgpt.com'];

export function accessOf(context: AccessContext, args: readonly string[]): Access {
  const { env, home, kept } = context;
  const folder = env.CODEX_HOME || join(home, '.codex');
  const settings = settingsOf(needs, context, args);
  const { reads, hosts } = cloudAccess(
    context,
    { aws: settings.some((text) => text.includes('amazon-bedrock')) },
    settings,
  );
  const locks = entriesOf(folder).flatMap(({ name }) => (name.endsWith('-locks') ? join(folder, name) : []));
  return {
    homes: [folder],
    scratch: [...under(folder, 'tmp .tmp log shell_snapshots cache models_cache.json installation_id'), ...locks],
    writes: under(folder, 'sessions/ auth.json'),
    protects: under(folder, 'config.toml hooks.json AGENTS.md AGENTS.override.md rules plugins prompts'),
    reads,
    hosts: [...HOSTS, ...hosts],
    settings,
    // As it starts, it tries out its own sandbox and looks for plugins.
    unneeded: ['ab.chatgpt.com', 'api.github.com', '/newroot', '/oldroot', '/tmp/codex-daemon'],
    // A database cannot be opened for writing without its folder. Codex rebuilds its index from `sessions`.
    env: { CODEX_SQLITE_HOME: join(kept, 'codex') },
  };
}

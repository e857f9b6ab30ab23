import { join } from 'node:path';
import type { Access, AccessContext } from '../../../src/ports/sandbox.ts';
import { under } from '../shared/access.ts';

export function accessOf({ env, home }: AccessContext): Access {
  const config = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'amp');
  return {
    homes: [config],
    writes: [join(env.XDG_DATA_HOME || join(home, '.local/share'), 'amp/')],
    protects: under(config, 'settings.json settings.jsonc AGENTS.md plugins tools'),
    hosts: ['ampcode.com', '*.ampcode.com'],
  };
}

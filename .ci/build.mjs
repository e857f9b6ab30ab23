// Builds dist/ from our own code. The program's libraries are not bundled, so that users can audit and update them.
// @ts-check
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

const PAGE = 'adapters/chat/web/page';

rmSync('dist', { recursive: true, force: true });
await build([
  {
    input: ['src/cli/main.ts', 'src/sandbox/keeper-main.ts'],
    platform: 'node',
    external: (id) => !id.startsWith('.') && !isAbsolute(id),
    output: { dir: 'dist' },
  },
  { input: `${PAGE}/main.ts`, platform: 'browser', output: { dir: 'dist/page', comments: { legal: true } } },
]);
cpSync(PAGE, 'dist/page', { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
chmodSync('dist/main.js', 0o755);

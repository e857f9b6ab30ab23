import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { afterAll } from 'vitest';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';

/** A module of the source as a file that another process can import, since Node 20 runs no TypeScript. */
export async function compiled(source: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'threadlane-built-'));
  afterAll(() => rm(folder, { recursive: true }));
  const file = join(folder, 'module.mjs');
  await symlink(join(PACKAGE_ROOT, 'node_modules'), join(folder, 'node_modules'));
  await build({ input: join(PACKAGE_ROOT, source), platform: 'node', external: ['libsql'], output: { file } });
  return file;
}
